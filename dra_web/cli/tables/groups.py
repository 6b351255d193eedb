"""The pod groups of a report."""

from collections.abc import Iterator, Sequence

from allocator.model.report import GroupResult
from allocator.model.wording import some_of
from dra_web.cli.tables.lines import Cell, Line, Lines, hint, indented, line, table

_DOMAINS_SHOWN = 8


def group_sections(groups: Sequence[GroupResult]) -> Iterator[Lines]:
    """A row for each, then the figures of those that need attention. Causes and fixes come with their pods."""
    yield table(("group", "asks for", "placed", "in"), map(_row, groups))
    for group in groups:
        if details := [*_arrivals(group), *_domains(group), *_assignment(group)]:
            yield [line((group.name, "bold")), *indented(details)]


def _row(group: GroupResult) -> Sequence[Cell]:
    name = f"  {group.name}" if group.parent else group.name
    placed = f"{len(group.nodes):,} of {group.members:,}"
    return name, group.wish, (placed, "green" if group.outcome == "placed" else "red"), group.domain


def _arrivals(group: GroupResult) -> list[Line]:
    rows = [(each.manner, each.domain, each.placed, (some_of(each.stranded), "red")) for each in group.arrivals]
    return table(("if members arrive", "they get", "placed", "left pending"), rows)


def _domains(group: GroupResult) -> Iterator[Line]:
    if group.nodes or not group.level:
        return
    rows = [(each.name, each.takes(group.minimum), each.short) for each in group.domains[:_DOMAINS_SHOWN]]
    yield from table((group.noun, "takes", "short of"), rows)
    if rest := group.domains[_DOMAINS_SHOWN:]:
        yield hint(f"and {len(rest):,} more, which -o json lists")


def _assignment(group: GroupResult) -> Iterator[Line]:
    if group.assignment and group.assignment.outcome != "none":
        yield line((group.assignment.sentence, "yellow"))
        yield from table(("pod", "node"), [(pod, (node, "green")) for pod, node in group.assignment.nodes.items()])
