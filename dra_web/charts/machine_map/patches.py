"""Who holds what at each step, and the patches of colour that say so."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from allocator.analysis.device_types import Hardware
from allocator.analysis.occupancy import NodeView, holder_names
from allocator.dra.inventory import DeviceView, Holding
from dra_web.charts.chart import Row, Table
from dra_web.charts.paints import PLAIN, STATES, HolderPaints, Paint
from dra_web.charts.scene import ALWAYS, Cell, Rect, Scene, Span, text_width
from dra_web.charts.steps import Step
from dra_web.charts.wording import device_state

_MOST_STRIPES = 4


class Subject(NamedTuple):
    """What a patch stands for: the first columns of its row."""

    name: str
    what: str
    where: str


class Hold(NamedTuple):
    """One claim's or pod's hold on something, from a step on. Step 0 is the node as it is."""

    holders: tuple[str, ...]
    state: str
    step: int = 0
    holding: Holding = Holding("")


class Patch(NamedTuple):
    """A stretch of a bar, in shares of its width."""

    paint: Paint
    row: int
    steps: Span
    text: str = ""
    start: float = 0
    size: float = 1
    sharers: tuple[Paint, ...] = ()  # Of the other pods of a shared claim, which each get a stripe.


class Painter:
    """Makes the patches of a map, and adds a row to its table for each."""

    def __init__(self, view: NodeView, steps: Sequence[Step]) -> None:
        self.steps = list(enumerate(steps, 1))
        self.table = Table(("Name", "Type", "Place", "State", "Holder"))
        self.holder_paints = HolderPaints(view.holders, (step.holder for step in steps))
        self._taken: dict[tuple[str, str, str], list[Hold]] = {}
        for number, step in self.steps:
            for result in step.devices:
                if not result.admin_access:
                    holding = Holding("", consumed=result.consumed_capacity)
                    hold = Hold((step.holder,), f"Taken in step {number}", number, holding)
                    self._taken.setdefault((result.driver, result.pool, result.device), []).append(hold)

    def holds(self, piece: Hardware, view: DeviceView) -> list[Hold]:
        """Who holds a device now, and then who takes it in the steps."""
        stored = [
            Hold(holder_names(holding), f"{device_state(view)} (claim {holding.claim})", 0, holding)
            for holding in view.holdings
            if not holding.admin_access
        ]
        return stored + self._taken.get((piece.driver, piece.pool, view.device.name), [])

    def held(self, subject: Subject, hold: Hold, until: int | None = None) -> Patch:
        steps = (hold.step, until)
        row = self.table.add(Row((*subject, hold.state, ", ".join(hold.holders)), hold.holders, steps))
        others = f" +{len(hold.holders) - 1}" if len(hold.holders) > 1 else ""
        first, *sharers = (self.holder_paints[holder] for holder in hold.holders[:_MOST_STRIPES])
        return Patch(first, row, steps, hold.holders[0] + others, sharers=tuple(sharers))

    def unheld(self, subject: Subject, paint: Paint, state: str, steps: Span = ALWAYS) -> Patch:
        return Patch(paint, self.table.add(Row((*subject, state, ""), (), steps)), steps, paint.legend)

    def in_turn(self, subject: Subject, holds: Sequence[Hold]) -> list[Patch]:
        """For something that is taken whole: a patch for each step at which it changes hands, until the next."""
        by_step: dict[int, Hold] = {}
        for hold in holds:
            earlier = by_step.get(hold.step)
            by_step[hold.step] = hold._replace(holders=(*earlier.holders, *hold.holders)) if earlier else hold
        return [self.held(subject, by_step[start], end) for start, end in spans_from(sorted(by_step))]

    def whole(self, subject: Subject, holds: Sequence[Hold], paint: Paint, state: str) -> list[Patch]:
        """The patches of `in_turn`, after one in `paint` for the steps before anybody holds it."""
        taken_at = min((hold.step for hold in holds), default=None)
        before = [] if taken_at == 0 else [self.unheld(subject, paint, state, (0, taken_at))]
        return before + self.in_turn(subject, holds)

    def device(self, subject: Subject, piece: Hardware, view: DeviceView) -> list[Patch]:
        return self.whole(subject, self.holds(piece, view), unheld_paint(view), device_state(view))


def spans_from(steps: list[int]) -> list[Span]:
    """Each of these rising steps, until the next."""
    return list(zip_longest(steps, steps[1:]))


def unheld_paint(view: DeviceView) -> Paint:
    """The paint of the part of a device that nobody holds."""
    if view.state in STATES:
        return STATES[view.state]
    if any(taint.blocks for taint in view.device.taints):
        return STATES["tainted"]
    return STATES["free" if view.state == "shared" else "blocked"]


def draw_patches(scene: Scene, bar: Rect, patches: Sequence[Patch], *, labelled: bool = False) -> None:
    for patch in patches:
        is_whole = (patch.start, patch.size) == (0, 1)
        rect = bar if is_whole else Rect(bar.x + bar.width * patch.start, bar.y, bar.width * patch.size, bar.height)
        if patch.sharers:
            _draw_stripes(scene, rect, (patch.paint, *patch.sharers), patch.row)
        else:
            scene.cells.append(Cell(rect, patch.paint, patch.row))
        if labelled:
            choices = (patch.text, patch.text.partition(".")[0])  # 1g.10gb, or else 1g.
            text = next((text for text in choices if text_width(text, PLAIN) <= rect.width - 2), "")
            scene.write(text, PLAIN, rect, "center", patch.steps)


def _draw_stripes(scene: Scene, rect: Rect, paints: Sequence[Paint], row: int) -> None:
    width = rect.width / len(paints)
    for index, paint in enumerate(paints):
        scene.cells.append(Cell(rect._replace(x=rect.x + index * width, width=width), paint, row))
