"""Styled lines for people. They reach Rich as finished segments: no markup is read, and 10,000 rows cost little."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from dra_web.cli.shared.text import printable

Span = tuple[str, str]  # Text, and a Rich style such as "bold red" or "".
Line = Sequence[Span]


def print_lines(lines: Iterable[Line]) -> None:
    segments = []
    for line in lines:
        segments += [Segment(printable(text), Style.parse(style) if style else None) for text, style in line]
        segments.append(Segment.line())
    Console(file=sys.stdout).print(Segments(segments), crop=False)


def table(headings: Sequence[str], rows: Sequence[Line]) -> Iterator[Line]:
    """Columns as kubectl prints them: aligned, without rules, and never cut short."""
    rows = [[(heading.upper(), "dim") for heading in headings], *rows]
    widths = [max(cell_len(row[column][0]) for row in rows) + 3 for column in range(len(headings) - 1)]
    for *cells, last in rows:
        padded = zip(cells, widths, strict=True)
        yield [*((text + " " * (width - cell_len(text)), style) for (text, style), width in padded), last]
