"""Lay nested boxes out within a width, as low as they can be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple, Protocol

from dra_web.charts.paints import NOTE, TITLE, Paint
from dra_web.charts.scene import Rect, Scene, text_width

GAP = 6
PADDING = 6
HEADER = 22
_MAX_BOX_COLUMNS = 8


class Plan(NamedTuple):
    """The least room that something takes, and how to draw it in that much or more."""

    width: float
    height: float
    draw: Callable[[Scene, Rect], None]


class Item(Protocol):
    def plan(self, room: float) -> Plan:
        """A plan that is wider than the room only if it cannot be narrower."""


class Tiles:
    """Things of one width in rows of even length. Each grows, by up to `growth` times, to fill the room."""

    def __init__(self, tiles: Sequence[Plan], gap: float = GAP, growth: float = 2) -> None:
        self._tiles, self._gap, self._growth = tiles, gap, growth
        self._tile_width = max(tile.width for tile in tiles)
        self._plans: dict[int, Plan] = {}  # Each box around it tries several widths, and most come to the same.

    def plan(self, room: float) -> Plan:
        most = _even_columns(len(self._tiles), int((room + self._gap) // (self._tile_width + self._gap)))
        if most not in self._plans:
            self._plans[most] = self._plan_within(most)
        return self._plans[most]

    def _plan_within(self, most: int) -> Plan:
        nearly_as_many = range(most, max(1, int(most * 0.8) - 1), -1)
        columns = next((fewer for fewer in nearly_as_many if len(self._tiles) % fewer == 0), most)  # For full rows.
        grid = _grid(self._tiles, columns, self._gap, stretch=False)
        widest = columns * (self._tile_width * self._growth + self._gap) - self._gap
        return grid._replace(draw=lambda scene, rect: grid.draw(scene, rect._replace(width=min(rect.width, widest))))


@dataclass
class Flow:
    """Boxes in the number of columns that comes out lowest, with a liking for full rows."""

    items: Sequence[Item]

    def plan(self, room: float) -> Plan:
        count = len(self.items)
        best, least_cost = None, 0.0
        for columns in sorted({_even_columns(count, most) for most in range(1, _MAX_BOX_COLUMNS + 1)}):
            share = (room + GAP) / columns - GAP
            plans = [item.plan(share) for item in self.items]
            if best and max(plan.width for plan in plans) > share:
                break
            grid = _grid(plans, columns, GAP, stretch=True)
            empty_places = -count % columns
            cost = grid.height * (1 + empty_places / count) * (1 + 0.15 / columns)  # Near ties go to more columns.
            if best is None or cost <= least_cost:
                best, least_cost = grid, cost
        assert best is not None
        return best


@dataclass
class Stack:
    items: Sequence[Item]

    def plan(self, room: float) -> Plan:
        plans = [item.plan(room) for item in self.items]
        return plans[0] if len(plans) == 1 else _grid(plans, 1, GAP, stretch=True)


@dataclass
class Box:
    title: str
    note: str
    paint: Paint
    content: Sequence[Item]
    band: Paint | None = None

    def plan(self, room: float) -> Plan:
        inside = Stack(self.content).plan(room - 2 * PADDING)
        top = HEADER + (PADDING if self.band else 0)
        heading = text_width(self.title, TITLE) + (text_width(self.note, NOTE) + 7 if self.note else 1)

        def draw(scene: Scene, rect: Rect) -> None:
            x, width = rect.x + PADDING, rect.width - 2 * PADDING
            scene.boxes.append((rect, self.paint))
            if self.band:
                scene.boxes.append((rect._replace(height=HEADER), self.band))
            scene.heading(self.title, self.note, (TITLE, NOTE), Rect(x, rect.y, width, HEADER))
            inside.draw(scene, Rect(x, rect.y + top, width, rect.height - top - PADDING))

        height = top + inside.height + PADDING if self.content else HEADER
        return Plan(max(inside.width, min(heading, 260)) + 2 * PADDING, height, draw)


def lay_out(item: Item, room: float) -> Scene:
    """A small machine is not stretched across a wide page."""
    plan = item.plan(room)
    scene = Scene(max(plan.width, min(room, plan.width * 1.6)), plan.height)
    plan.draw(scene, Rect(0, 0, scene.width, scene.height))
    return scene


def _even_columns(count: int, most: int) -> int:
    """The fewest columns that need no more rows than `most` columns would."""
    rows = ceil(count / max(1, most))
    return ceil(count / rows)


def _grid(plans: Sequence[Plan], columns: int, gap: float, *, stretch: bool) -> Plan:
    rows = [plans[start : start + columns] for start in range(0, len(plans), columns)]
    heights = [max(plan.height for plan in row) for row in rows]

    def draw(scene: Scene, rect: Rect) -> None:
        pitch, y = (rect.width + gap) / columns, rect.y
        for row, least in zip(rows, heights, strict=True):
            height = max(least, rect.y + rect.height - y) if row is rows[-1] else least
            for column, plan in enumerate(row):
                plan.draw(scene, Rect(rect.x + column * pitch, y, pitch - gap, height if stretch else plan.height))
            y += height + gap

    width = columns * (max((plan.width for plan in plans), default=0) + gap) - gap
    return Plan(width, max(0, sum(heights) + gap * (len(rows) - 1)), draw)
