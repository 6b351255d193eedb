"""How many more copies of a pod fit."""

from collections.abc import Iterator, Mapping

from allocator.analysis.capacity import Capacity
from allocator.model.wording import short_name
from dra_web.cli.tables.lines import Line, hint, line, print_sections, table, warning_lines
from dra_web.cli.tables.report import modelled

_ROWS_SHOWN = 30


def print_capacity(result: Capacity) -> None:
    limits = [(len(each.nodes), each.copies, (each.message, "" if each.copies else "dim")) for each in result.limits]
    print_sections(
        _copies("node", result.nodes),
        _copies(short_name(result.by), result.domains),
        table(("nodes", "copies", "what stops the next"), limits),
        warning_lines(result.warnings),
        _summary(result),
    )


def _copies(heading: str, counts: Mapping[str, int]) -> Iterator[Line]:
    """Of the places that take any, the fullest first."""
    rows = [(name or "(none)", count) for name, count in counts.items() if count]
    rows.sort(key=lambda row: -row[1])
    yield from table((heading, "copies"), rows[:_ROWS_SHOWN])
    if rest := rows[_ROWS_SHOWN:]:
        yield hint(f"and {len(rest):,} more, which -o csv and -o json list")


def _summary(result: Capacity) -> Iterator[Line]:
    yield line((result.headline, "bold green" if result.count else "bold red"))
    if result.gang:
        yield line((result.gang.sentence, "bold"))
    yield modelled(result.modelled)
