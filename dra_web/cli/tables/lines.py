"""Styled lines and tables. Text reaches Rich as finished segments, so no markup is read and 10,000 rows cost little."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from allocator.model.report import Notice
from dra_web.cli.shared.output import printable

Span = str | tuple[str, str]  # Text, or text with a Rich style such as "bold red".
Cell = Span | int | None
_LABEL_WIDTH = 16
_GUTTER = 3
_NARROWEST_COLUMN = 24  # With less room than this, a line's body goes below its head.


class Line(NamedTuple):
    """On a terminal the body wraps, and its further lines are indented by the width of the head."""

    body: Sequence[Span]
    head: Sequence[Span] = ()


Lines = Iterable[Line]


def line(*spans: Span, indent: int = 0) -> Line:
    return Line(spans, [" " * indent])


def labelled(label: str, *spans: Span, style: str = "dim") -> Line:
    return Line(spans, [(f"{label} ".ljust(_LABEL_WIDTH), style)])


def indented(lines: Lines) -> Iterator[Line]:
    return (Line(each.body, ["  ", *each.head]) for each in lines)


def warning_lines(warnings: Iterable[Notice]) -> list[Line]:
    return [labelled("warning", warning.message, style="yellow") for warning in warnings]


def hint(text: str) -> Line:
    return line((text, "dim"))


def table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> list[Line]:
    """Columns as kubectl prints them: aligned, without rules, and never cut short. No rows give no lines."""
    cells = [[_styled(cell) for cell in row] for row in rows]
    if not cells:
        return []
    cells.insert(0, [_styled((heading.upper(), "dim")) for heading in headings])
    widths = [max(cell_len(row[column][0]) for row in cells) + _GUTTER for column in range(len(headings) - 1)]
    lines = []
    for *first, last in cells:
        head = [
            (text + " " * (width - cell_len(text)), style) for (text, style), width in zip(first, widths, strict=True)
        ]
        lines.append(Line([last], head))
    return lines


def _styled(cell: Cell) -> tuple[str, str]:
    if isinstance(cell, int):
        return f"{cell:,}", ""
    text, style = cell if isinstance(cell, tuple) else (cell, "")
    return printable(text or "-"), style


def print_sections(*sections: Lines) -> None:
    """Prints those that have any lines, with a blank line between them. Only a terminal gets colour and wrapping."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Its encoding may lack a letter of some name.
    console = Console(file=sys.stdout)
    is_wrapped = console.is_terminal
    width = console.width
    segments: list[Segment] = []
    for lines in filter(None, map(list, sections)):
        if segments:
            segments.append(Segment.line())
        for each in lines:
            head, body = _segments(each.head), _segments(each.body)
            if is_wrapped and Segment.get_line_length(head) < width < Segment.get_line_length(head + body):
                segments += _wrapped(head, body, console)
            else:
                segments += [*head, *body, Segment.line()]
    console.print(Segments(segments), crop=False)


def _segments(spans: Sequence[Span]) -> list[Segment]:
    pairs = (span if isinstance(span, tuple) else (span, "") for span in spans)
    return [Segment(printable(text), Style.parse(style) if style else None) for text, style in pairs]


def _wrapped(head: list[Segment], body: list[Segment], console: Console) -> Iterator[Segment]:
    indent = Segment.get_line_length(head)
    yield from head
    if indent > 4 and console.width - indent < _NARROWEST_COLUMN:
        indent = 4
        yield Segment("\n" + " " * indent)
    text = Text.assemble(*((segment.text, segment.style or "") for segment in body))
    for number, part in enumerate(text.wrap(console, max(console.width - indent, 1))):
        part.rstrip()
        yield Segment(" " * indent if number else "")
        yield from part.render(console, end="\n")
