"""The groups of a report, for the terminal."""

from collections.abc import Iterator, Sequence

from allocator.model.report import GroupResult
from allocator.model.wording import some_of
from dra_web.cli.shared.terminal import Line, table

_DOMAINS_SHOWN = 8
_INDENT = ("  ", "")


def group_lines(groups: Sequence[GroupResult]) -> Iterator[Line]:
    """A row for each, then the figures of those that need attention. Causes and fixes come with their pods."""
    yield from table(("group", "asks for", "placed", "in"), [_row(group) for group in groups])
    yield ()
    for group in groups:
        if details := [*_arrivals(group), *_domains(group), *_assignment(group)]:
            yield [(group.name, "bold")]
            yield from ([_INDENT, *line] for line in details)
            yield ()


def _row(group: GroupResult) -> Line:
    placed = (f"{len(group.nodes):,} of {group.members:,}", "green" if group.outcome == "placed" else "red")
    return (("  " if group.parent else "") + group.name, ""), (group.wish, ""), placed, (group.domain or "-", "")


def _arrivals(group: GroupResult) -> Iterator[Line]:
    rows = [
        [(each.manner, ""), (each.domain or "-", ""), (f"{each.placed:,}", ""), (some_of(each.stranded) or "-", "red")]
        for each in group.arrivals
    ]
    yield from table(("members arrive", "get", "placed", "stranded"), rows) if rows else ()


def _domains(group: GroupResult) -> Iterator[Line]:
    if group.nodes or not (group.level and group.domains):
        return
    rows = [
        [(each.name, ""), (each.takes(group.minimum), ""), (each.short or "-", "")]
        for each in group.domains[:_DOMAINS_SHOWN]
    ]
    yield from table((group.noun, "takes", "short of"), rows)
    if rest := group.domains[_DOMAINS_SHOWN:]:
        yield [(f"and {len(rest):,} more, which -o json lists", "dim")]


def _assignment(group: GroupResult) -> Iterator[Line]:
    if group.assignment and group.assignment.outcome != "none":
        yield [(group.assignment.sentence, "yellow")]
        rows = [[(pod, ""), (node, "green")] for pod, node in group.assignment.nodes.items()]
        yield from table(("pod", "node"), rows) if rows else ()
