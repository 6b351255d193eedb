"""A picture as rectangles and labels, in pixels from the top left."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from dra_web.charts.paints import Font, Paint

Side = Literal["right", "center", "left"]  # Which way text runs from its anchor, as Plotly names it.
Span = tuple[int, int | None]  # The first step at which something shows, and the first at which it no longer does.
ALWAYS: Span = (0, None)

_NARROW, _WIDE = " .,:;·|/'!()[]fijlrtI-", "mwMW@%…"
_NARROWEST_EM = 0.42
_LAST_LATIN = "ɏ"
_ANCHORS = {"right": 0, "center": 0.5, "left": 1}


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Cell(NamedTuple):
    rect: Rect
    paint: Paint
    row: int  # In the chart's table, which is also what hovering shows.


class Label(NamedTuple):
    x: float
    y: float  # Of its middle.
    text: str
    font: Font
    side: Side
    steps: Span


def _ems(char: str) -> float:
    if char in _NARROW:
        return _NARROWEST_EM
    if char in _WIDE:
        return 1
    if char > _LAST_LATIN:
        return 1.1
    return 0.76 if char.isupper() else 0.64


@lru_cache(maxsize=8192)
def text_width(text: str, font: Font) -> float:
    """An upper estimate, since the server cannot know which of the page's fonts a browser has."""
    return sum(map(_ems, text)) * font.size * (1.08 if font.weight > 400 else 1)


def shortened(text: str, font: Font, room: float, tail: float = 0.5) -> str:
    """The text, cut to fit. `tail` is the share kept from its end, where names tend to differ."""
    if text_width(text, font) <= room:
        return text
    for kept in range(min(len(text) - 1, int(room / font.size / _NARROWEST_EM)), 4, -1):
        end = int(kept * tail)
        cut = f"{text[: kept - end].rstrip()}…{text[len(text) - end :]}"
        if text_width(cut, font) <= room:
            return cut
    return ""


@dataclass
class Scene:
    width: float = 0
    height: float = 0
    lattice_gap: int = 0  # Between cells that are all of one size. Many of those are drawn as a heatmap.
    corner_radius: int = 2
    boxes: list[tuple[Rect, Paint]] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    marks: list[tuple[Rect, str]] = field(default_factory=list)  # With a marker symbol.
    struck: list[Rect] = field(default_factory=list)  # Cells to draw a line through, in reading order.

    def write(self, text: str, font: Font, line: Rect, side: Side = "right", steps: Span = ALWAYS) -> float:
        """Write as much as fits on a line, and return the width taken."""
        width = text_width(text, font)
        if width > line.width:
            text = shortened(text, font, line.width)
            width = text_width(text, font)
        if text:
            x = line.x + line.width * _ANCHORS[side]
            self.labels.append(Label(x, line.y + line.height / 2, text, font, side, steps))
        return width

    def heading(self, title: str, note: str, fonts: tuple[Font, Font], line: Rect) -> None:
        """A title on the left of a line, and a note on its right."""
        taken = self.write(title, fonts[0], line) + 6
        self.write(note, fonts[1], Rect(line.x + taken, line.y, line.width - taken, line.height), "left")
