"""Zones, blocks and racks as nested boxes, with what each has free and what became of groups of pods there."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from allocator.analysis.occupancy import NodeSummary
from allocator.model.base import Value
from allocator.model.group_report import DomainResult
from allocator.model.levels import HOSTNAME, noun_of
from allocator.model.report import GroupResult
from allocator.model.wording import some_of
from dra_web.charts import paints
from dra_web.charts.chart import PAGE_WIDTHS, Chart, Row, Table, figures
from dra_web.charts.fleet import BANDS, reading
from dra_web.charts.paints import NOTE, PLAIN, TITLE, Font, Paint
from dra_web.charts.scene import Cell, Rect, Scene, shortened, text_width

MOST_NODES = 400  # Of more, only the domains are drawn, and a click opens one.
_MOST_DOMAINS = 160  # Of more, only the level above is drawn.
_MOST_NAMED = 60
_MOST_HOLDERS = 24
_WIDEST_WORDS = 260
_PAD, _GAP, _LINE = 6, 6, 17
_TAKES_NONE = Paint("sunken", "warn-45", legend="Takes none of the group")
_TAKES_SOME = Paint("warn-soft", "warn-70", legend="Takes too few: the number says how many, at most")
_TAKES_MOST = Paint("warn-45", "warn", legend="Comes closest")
_CHOSEN = Paint("good-soft", "good", legend="Gets the group")
_SERIES = (3, 2, 7, 5, 6)  # Those that differ most from the blue of use and the amber of a shortfall.
_VERDICT = Font(PLAIN.size, "muted", 500)
_BOXES = (paints.SOCKET, paints.CARD, paints.TRAY)


class Place(Value, frozen=True):
    """The whole cluster, a domain, or with the level HOSTNAME a node."""

    level: str
    path: tuple[str, ...]  # The names of the domains around it, then its own.
    summary: NodeSummary
    nodes: tuple[str, ...]
    children: tuple["Place", ...] = ()

    @property
    def name(self) -> str:
        """Empty for the nodes that lack the level's label."""
        return self.path[-1] if self.path else ""

    @property
    def title(self) -> str:
        return self.name or f"No {noun_of(self.level)}"

    @property
    def levels(self) -> list[str]:
        """Those below it, widest first."""
        return [self.children[0].level, *self.children[0].levels] if self.children else []

    def at(self, depth: int) -> list["Place"]:
        """Returns the places that many levels below it."""
        return [place for child in self.children for place in child.at(depth - 1)] if depth else [self]

    def trail(self, path: Sequence[str]) -> list["Place"]:
        """Returns this place and those along the path, as far as they exist."""
        inner = next((child for child in self.children if child.name == path[0]), None) if path else None
        return [self, *inner.trail(path[1:])] if inner else [self]


class _Part(NamedTuple):
    title: str
    free: str
    verdict: str
    paint: Paint | None  # For a box, only if the group in question gives it one.
    row: int
    children: list["_Part"]
    digits: str = ""  # What a cell too small for words says.


class _Verdict(NamedTuple):
    """What becomes of the chosen group in one domain."""

    words: str = ""
    paint: Paint | None = None
    fits: int = 0


class _Laid(NamedTuple):
    """A part with its size, and its children broken into lines."""

    part: _Part
    width: float
    height: float
    lines: Sequence[Sequence["_Laid"]] = ()


def hierarchy_map(
    root: Place, groups: Sequence[GroupResult], chosen: GroupResult | None, measure: str, url_of: Callable[[Place], str]
) -> Chart:
    """Draws the places under `root`, down to the deepest level that there is room for."""
    depth = _depth(root)
    reader = _Reader(groups, chosen, measure, url_of)
    parts = [reader.part(child, depth - 1) for child in root.children]
    leaves = len(root.at(depth))
    drawn, used = figures(lambda width: _Drawing(leaves, width).scene(parts), reader.table, PAGE_WIDTHS)
    legend = [paint for paint in (*BANDS, *(each for each in used if each not in BANDS)) if paint in used]
    holders = [(name, reader.paints[name]) for name in list(reader.drawn)[:_MOST_HOLDERS]]
    note = "Free capacity is as it is before the run." if groups else ""
    return Chart("hierarchy", "Topology", drawn, reader.table, legend, holders, mark_legend=note)


def deepest_level(root: Place) -> str:
    """Returns the level of the cells that `hierarchy_map` draws."""
    return root.levels[_depth(root) - 1] if root.children else HOSTNAME


def _depth(root: Place) -> int:
    depth = 1
    while (deeper := root.at(depth + 1)) and len(deeper) <= _most(deeper[0].level):
        depth += 1
    return depth


def _most(level: str) -> int:
    return MOST_NODES if level == HOSTNAME else _MOST_DOMAINS


class _Reader:
    """Gives each place its words, its paint and its row of the table."""

    def __init__(
        self, groups: Sequence[GroupResult], chosen: GroupResult | None, measure: str, url_of: Callable[[Place], str]
    ) -> None:
        self.table = Table(("Name", "Level", "Nodes", "Free now", "Members placed", *([chosen.name] if chosen else ())))
        outermost = [group for group in groups if not group.parent and group.nodes]
        self.paints = {each.name: paints.series(colour) for each, colour in zip(outermost, cycle(_SERIES))}
        self.drawn: dict[str, None] = {}
        self._chosen = chosen
        self._measure = measure
        self._url_of = url_of
        self._short: Mapping[str, DomainResult] = {each.name: each for each in chosen.domains} if chosen else {}
        self._members: dict[str, list[str]] = {}
        for group in outermost:
            for node in group.nodes.values():
                self._members.setdefault(node, []).append(group.name)

    def part(self, place: Place, depth: int) -> _Part:
        """Returns a box with `depth` levels inside it, or at depth 0 a cell."""
        free, shade = reading(place.summary, self._measure)
        counts = Counter(name for node in self._members.keys() & place.nodes for name in self._members[node])
        members = some_of([f"{count:,} of {name}" for name, count in sorted(counts.items())], shown=4)
        verdict = self._verdict(place) if depth else self._best_verdict_within(place)
        values = (place.title, noun_of(place.level), f"{len(place.nodes):,}", free, members, verdict.words)
        holders = () if depth else sorted(counts)
        row = self.table.add(Row(values[: len(self.table.columns)], holders, url=self._url_of(place)))
        if depth:
            inner = [self.part(child, depth - 1) for child in place.children]
            return _Part(place.title, free, verdict.words, verdict.paint, row, inner)
        if holders:
            self.drawn |= dict.fromkeys(holders)
            first = self._chosen.name if self._chosen and self._chosen.name in counts else holders[0]
            words = ", ".join(f"{counts[name]:,} of {name.partition('/')[2]}" for name in holders)
            return _Part(place.title, words, verdict.words, self.paints[first], row, [], f"{counts.total():,}")
        digits = str(verdict.fits or "")
        return _Part(place.title, verdict.words or free, verdict.words, verdict.paint or shade, row, [], digits)

    def _best_verdict_within(self, place: Place) -> _Verdict:
        """A cell that sums up the group's domains stands for the one that takes most of the group."""
        if not (self._chosen and self._chosen.level in place.levels):
            return self._verdict(place)
        domains = place.at(place.levels.index(self._chosen.level) + 1)
        best = max(domains, key=lambda domain: short.fits if (short := self._shortfall(domain)) else -1)
        verdict = self._verdict(best)
        return verdict._replace(words=f"{verdict.words}, in {best.name}") if verdict.words else verdict

    def _shortfall(self, place: Place) -> DomainResult | None:
        return self._short.get(place.name) or self._short.get("/".join(place.path))  # Kueue's, where names repeat.

    def _verdict(self, place: Place) -> _Verdict:
        group = self._chosen
        if not (group and place.name and place.level == group.level):
            return _Verdict()
        if short := self._shortfall(place):
            words = f"Takes {short.takes(group.members if group.nodes else group.minimum)}"
            words += f" · short of {short.short}" if short.short else ""
            return _Verdict(words, _paint_of(short, group), short.fits)
        if group.domain in (place.name, "/".join(place.path)):
            return _Verdict(f"Gets {len(group.nodes):,} of {group.members:,}", _CHOSEN)
        return _Verdict()


def _paint_of(short: DomainResult, group: GroupResult) -> Paint | None:
    """Returns None if no domain takes any member, so that the figure shows free capacity and is not all one colour."""
    most = group.members if group.nodes else group.domains[0].fits
    if not short.fits:
        return _TAKES_NONE if most else None
    return _TAKES_MOST if short.fits == most and not group.nodes else _TAKES_SOME


class _Drawing:
    """Boxes and cells flow like words."""

    def __init__(self, leaves: int, width: int) -> None:
        self._is_named = leaves <= _MOST_NAMED
        if self._is_named:
            self._cell = (min(166, width - 8 * _PAD), 42)
        else:
            self._cell = (28, 18) if leaves <= 800 else (16, 14)
        self._width = width
        self._scene = Scene()

    def scene(self, parts: list[_Part]) -> Scene:
        whole = self._flow(_Part("", "", "", None, 0, parts), self._width)
        if not any(part.children for part in parts):  # With no level to sum them up by, they may be thousands.
            self._scene.lattice_gap = self._gap(whole.part)
        self._scene.width, self._scene.height = whole.width, whole.height
        self._draw_inner(whole, Rect(0, 0, whole.width, whole.height), 0)
        return self._scene

    def _flow(self, part: _Part, room: float) -> _Laid:
        """Its children in lines. Boxes that hold cells are of one width, so that they form columns."""
        inner = [self._lay(child, room) for child in part.children]
        if not self._is_named and inner and not any(each.children for each in part.children[0].children):
            widest = max(laid.width for laid in inner)
            inner = [laid._replace(width=widest) for laid in inner]
        gap, lines = self._gap(part), [list[_Laid]()]
        x = width = 0.0
        for laid in inner:
            if x and x + laid.width > room:
                lines.append([])
                x = 0
            lines[-1].append(laid)
            x += laid.width + gap
            width = max(width, x - gap)
        return _Laid(part, width, sum(_height(line) + gap for line in lines) - gap, lines)

    def _gap(self, part: _Part) -> int:
        return _GAP if self._is_named or any(child.children for child in part.children[:1]) else 2

    def _lay(self, part: _Part, room: float) -> _Laid:
        if not part.children:
            return _Laid(part, *self._cell)
        _, width, height, lines = self._flow(part, room - 2 * _PAD)
        words = text_width(part.title, TITLE) + text_width(self._brief(part), NOTE) + 8
        width = max(width, min(max(words, text_width(part.verdict, _VERDICT)), room - 2 * _PAD, _WIDEST_WORDS))
        return _Laid(part, width + 2 * _PAD, _heading(part) + height + _PAD, lines)

    def _brief(self, part: _Part) -> str:
        """A small box says only how much is free."""
        is_small = not self._is_named and len(part.children) < 8 and not part.children[0].children
        return re.sub(" of .* free", " free", part.free) if is_small else part.free

    def _draw_inner(self, laid: _Laid, room: Rect, depth: int) -> None:
        """A box that holds boxes and has a line to itself takes the whole line."""
        y, gap = room.y, self._gap(laid.part)
        for line in laid.lines:
            x, height = room.x, _height(line)
            for each in line:
                is_alone = len(line) == 1 and any(child.children for child in each.part.children)
                self._draw(each, Rect(x, y, room.width if is_alone else each.width, height), depth)
                x += each.width + gap
            y += height + gap

    def _draw(self, laid: _Laid, rect: Rect, depth: int) -> None:
        part, scene, (x, y, width, height) = laid.part, self._scene, rect
        if not part.children:
            self._draw_cell(part, rect)
            return
        paint = part.paint or _BOXES[depth % len(_BOXES)]
        if paint in (_TAKES_SOME, _TAKES_MOST):  # So large an area needs a lighter shade.
            paint = Paint("warn-soft", "warn") if paint is _TAKES_MOST else Paint("warn-6", "warn-45")
        top = _heading(part)
        scene.boxes.append((rect, paint))
        scene.cells.append(Cell(Rect(x + 2, y + 2, width - 4, top - 4), Paint(paint.fill, paint.fill), part.row))
        line = Rect(x + _PAD, y + 3, width - 2 * _PAD, _LINE)
        scene.heading(part.title, self._brief(part), (TITLE, NOTE), line)
        font = _VERDICT._replace(colour={_CHOSEN: "good", _TAKES_NONE: "muted"}.get(paint, "warn"))
        scene.write(shortened(part.verdict, font, line.width, tail=0), font, line._replace(y=line.y + _LINE - 1))
        self._draw_inner(laid, Rect(x + _PAD, y + top, width - 2 * _PAD, height - top - _PAD), depth + 1)

    def _draw_cell(self, part: _Part, rect: Rect) -> None:
        assert part.paint
        self._scene.cells.append(Cell(rect, part.paint, part.row))
        colour = paints.text_colour(part.paint)
        if self._is_named:
            line = Rect(rect.x + 8, rect.y + 5, rect.width - 16, 16)
            self._scene.write(part.title, TITLE._replace(colour=colour), line)
            self._scene.write(part.free, PLAIN._replace(colour=colour), line._replace(y=line.y + 16))
        elif part.digits:
            self._scene.write(part.digits, PLAIN._replace(colour=colour), rect, "center")


def _heading(part: _Part) -> int:
    return _LINE * (2 if part.verdict else 1) + _PAD


def _height(line: Sequence[_Laid]) -> float:
    return max((laid.height for laid in line), default=0)
