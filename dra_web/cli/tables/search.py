"""What a search finds."""

from collections.abc import Iterator

from allocator.analysis.search import DeviceHit, Found
from dra_web.cli.tables.lines import Line, hint, line, print_sections, table


def print_found(found: Found) -> None:
    devices = [(hit.name, hit.node, hit.state, *holder) for hit in found.devices for holder in _holders(hit)]
    claims = [(hit.name, hit.state, hit.node, hit.note) for hit in found.claims]
    print_sections(
        table(("device", "node", "state", "pod", "claim", "part"), devices),
        table(("node", "instance type"), [(hit.name, hit.note) for hit in found.nodes]),
        table(("pod", "state", "node"), [(hit.name, hit.state, hit.node) for hit in found.pods]),
        table(("claim", "state", "node", "devices"), claims),
        _notes(found),
    )


def _holders(hit: DeviceHit) -> list[tuple[str, str, str]]:
    """The pod, the claim and the part held, for each row of a device."""
    sure = [(holder.pod, holder.claim, holder.part) for holder in hit.holders]
    possible = [(f"maybe {holder.pod}", holder.claim, holder.part) for holder in hit.possible_holders]
    return sure + possible or [("", "", "")]


def _notes(found: Found) -> Iterator[Line]:
    if found.is_empty:
        yield line("Nothing matches. Try fewer words, or part of a name.")
    if any(hit.possible_holders for hit in found.devices):
        yield hint("A device plugin does not tell Kubernetes which pod has which card.")
    if found.more:
        yield hint(f"More {', '.join(found.more)} match. Add a word, or raise --limit.")
    if found.nodes:
        yield hint("`dra-web node NAME` shows who holds what on a node.")
