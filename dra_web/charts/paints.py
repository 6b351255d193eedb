"""How cells, boxes and text look. Colours are the stylesheet's variables, which the browser fills in for its theme.

`--name-40` is 40% of `--name` over the card's surface.
"""

from collections.abc import Iterable
from typing import NamedTuple

from allocator.analysis.occupancy import Holder

SERIES = 8


class Paint(NamedTuple):
    fill: str
    line: str
    pattern: str = ""  # One of Plotly's, so that states differ in more than colour.
    legend: str = ""


class Font(NamedTuple):
    size: float
    colour: str
    weight: int = 400


FREE = Paint("surface", "muted-45", legend="Free")
RESERVED = Paint("muted-22", "muted-70", ".", "Reserved")
TAINTED = Paint("warn-soft", "warn-70", "x", "Tainted")
BLOCKED = Paint("sunken", "muted-70", "/", "Blocked")
UNAVAILABLE = Paint("bad-soft", "bad-70", "+", "Unavailable")
OFFLINE = Paint("sunken", "line-strong", "|", "Offline")
UNTRACKED = Paint("sunken", "muted-25", legend="Use not known")
INFERRED = Paint("muted-30", "muted", "\\", "Pinning inferred")
STATES = {"free": FREE, "tainted": TAINTED, "blocked": BLOCKED, "unavailable": UNAVAILABLE}

SOCKET = Paint("sunken", "line-strong")
NUMA = Paint("surface", "accent-45")
NUMA_BAND = Paint("accent-soft", "accent-45")
GROUP = Paint("page", "line")
TRAY = Paint("page", "line-strong")
CARD = Paint("surface", "line-strong")
RULE = Paint("line-strong", "line-strong")
TRACK = Paint("line", "line")
FILL = Paint("accent", "accent")

TITLE = Font(11.5, "text", 600)
PLAIN = Font(10.5, "text")
NOTE = Font(10.5, "muted")


def series(index: int, legend: str = "") -> Paint:
    """One of the colours that tell holders or values apart. They repeat."""
    colour = f"series-{index % SERIES + 1}"
    return Paint(f"{colour}-60", colour, legend=legend)


def ramp(share: float, legend: str = "") -> Paint:
    """A shade from 0 to 1, light enough for ordinary text to be read on it."""
    return Paint(f"accent-{round(14 + 40 * share)}", f"accent-{round(40 + 40 * share)}", legend=legend)


def text_colour(paint: Paint) -> str:
    return "on-accent" if paint.fill == FILL.fill else "text"


def inferred(paint: Paint) -> Paint:
    return paint._replace(pattern=INFERRED.pattern)


class HolderPaints:
    """Gives holders colours in the order of a node's list, so that all figures of a page agree."""

    def __init__(self, holders: Iterable[Holder], newcomers: Iterable[str] = ()) -> None:
        names = dict.fromkeys([*(holder.name for holder in holders if holder.holds_hardware), *newcomers])
        self._index = {name: index for index, name in enumerate(names)}

    def __getitem__(self, name: str) -> Paint:
        return series(self._index.setdefault(name, len(self._index)))
