"""The bars of a card that is partitioned or shared, each part at its true size."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from allocator.analysis.device_types import Hardware
from allocator.analysis.device_types.naming import own_attribute
from allocator.analysis.occupancy import Holder
from allocator.analysis.occupancy.shares import card_shares, drawn_by, held_share, portions, shares_of, slot_counters
from allocator.dra.inventory import DeviceView
from allocator.model.cards import CardHolding, CardView
from allocator.model.nodes import Node
from allocator.model.quantity import Quantity
from allocator.model.wording import byte_size, short_name, some_of
from dra_web.charts.machine_map.patches import Hold, Painter, Patch, Subject, spans_from, unheld_paint
from dra_web.charts.paints import BLOCKED, FREE, STATES, UNAVAILABLE, Paint
from dra_web.charts.scene import Span
from dra_web.charts.wording import capacity_amount, decimal, device_state

_MOST_SLOTS = 64  # No card has more, whatever an annotation says.
_STRANDED = "Blocked: nothing that is offered fits here"


class Meter(NamedTuple):
    patches: list[Patch]
    name: str = ""
    readings: Sequence[tuple[str, Span]] = ()


class Gauge(NamedTuple):
    """Something that holders draw amounts from."""

    name: str
    total: float
    say: Callable[[float], str]
    rest: tuple[Paint, str]  # The paint and state of what is left.


def _gauge_meter(painter: Painter, subject: Subject, gauge: Gauge, parts: Sequence[tuple[Hold, float]]) -> Meter:
    """Each hold's amount, then what is left. An overcommitted gauge is scaled down to fit."""
    scale = max(gauge.total, sum(amount for _, amount in parts)) or 1
    patches, used, used_by_step = [], 0.0, {0: 0.0}
    for hold, amount in parts:
        if amount:
            patch = painter.held(subject, hold._replace(state=f"{gauge.name}: {gauge.say(amount)}. {hold.state}"))
            patches.append(patch._replace(start=used / scale, size=amount / scale, text=""))
            used += amount
            used_by_step[hold.step] = used
    readings = []
    for step, until in spans_from(list(used_by_step)):
        used = used_by_step[step]
        readings.append((f"{gauge.say(used)} / {gauge.say(gauge.total)}", (step, until)))
        if (left := gauge.total - used) > gauge.total * 1e-9:
            paint, state = gauge.rest
            patch = painter.unheld(subject, paint, f"{gauge.name}: {gauge.say(left)} left. {state}", (step, until))
            patches.append(patch._replace(start=used / scale, size=left / scale, text=""))
    return Meter(patches, gauge.name, readings)


def capacity_meters(painter: Painter, subject: Subject, piece: Hardware) -> list[Meter]:
    view = piece.devices[0]
    holds, rest = painter.holds(piece, view), (unheld_paint(view), device_state(view))

    def meter(name: str, total: Quantity) -> Meter:
        def say(nanos: float) -> str:
            return capacity_amount(Quantity(round(nanos), total.binary))

        gauge = Gauge(short_name(name), total.nanos, say, rest)
        parts = [(hold, _consumed(view, hold, name, total)) for hold in holds]
        return _gauge_meter(painter, subject, gauge, parts)

    return [meter(name, capacity.value) for name, capacity in view.device.capacity.items()]


def _consumed(view: DeviceView, hold: Hold, name: str, total: Quantity) -> float:
    exact = hold.holding.consumed.get(name)
    return exact.nanos if exact else total.nanos * held_share(view.device, hold.holding, name)


def partition_meter(painter: Painter, subject: Subject, piece: Hardware) -> Meter:
    sizes = portions(piece, (view.device for view in piece.devices))
    slots = slot_counters(piece)
    held = [slot for view in piece.devices if painter.holds(piece, view) for slot in _covered(piece, view, slots)]
    if slots and len(held) == len(set(held)):
        return _slot_meter(painter, subject, piece, slots)
    if piece.counters or sum(sizes) > 1 + 1e-9:
        return _overlapping_meter(painter, subject, piece, sizes)
    patches, start = [], 0.0
    for view, size in zip(piece.devices, sizes, strict=True):
        found = painter.device(subject._replace(name=view.device.name), piece, view)
        patches += [patch._replace(start=start, size=size, text=_profile(piece, view)) for patch in found]
        start += size
    return Meter(patches)


def _overlapping_meter(painter: Painter, subject: Subject, piece: Hardware, sizes: list[float]) -> Meter:
    """For partitions that have a size but no position, or that are held although they overlap."""
    parts = []
    for view, size in zip(piece.devices, sizes, strict=True):
        holds = painter.holds(piece, view)
        parts += [(hold._replace(state=f"{view.device.name}. {hold.state}"), size / len(holds)) for hold in holds]
    rest = (FREE, "Free") if shares_of(piece).free else _slot_state(piece.devices)
    gauge = Gauge("card", 1, lambda share: f"{share:.0%}", rest)
    return _gauge_meter(painter, subject, gauge, sorted(parts, key=lambda part: part[0].step))


def _covered(piece: Hardware, view: DeviceView, slots: tuple[str, ...]) -> list[int]:
    """The positions of the slots that a partition lies on."""
    drawn = drawn_by(piece, view.device)
    return [index for index, name in enumerate(slots) if name in drawn and drawn[name].value.nanos]


def _slot_meter(painter: Painter, subject: Subject, piece: Hardware, slots: tuple[str, ...]) -> Meter:
    spans = []
    taken_at: dict[int, int] = {}
    patches = []
    for view in piece.devices:
        covered = _covered(piece, view, slots)
        spans.append((view, covered))
        if covered and (holds := painter.holds(piece, view)):
            taken_at |= dict.fromkeys(covered, holds[0].step)
            found = painter.in_turn(subject._replace(name=view.device.name), holds)
            for first, length in _runs(covered):
                start, size = first / len(slots), length / len(slots)
                patches += [patch._replace(text=_profile(piece, view), start=start, size=size) for patch in found]

    def state_at(slot: int, step: int) -> tuple[Paint, str]:
        """What a step takes rules out the partitions that overlap it."""
        gone = {other for other, when in taken_at.items() if when <= step}
        return _slot_state([view for view, covered in spans if slot in covered and gone.isdisjoint(covered)])

    return Meter(patches + _empty_slots(painter, subject, len(slots), taken_at, state_at))


def _empty_slots(
    painter: Painter,
    subject: Subject,
    count: int,
    taken_at: dict[int, int],
    state_at: Callable[[int, int], tuple[Paint, str]],
) -> list[Patch]:
    patches = []
    for slot in range(count):
        named = subject._replace(name=f"{subject.name} slot {slot}")
        for step, until in spans_from(sorted({0, *taken_at.values()})):
            if slot not in taken_at or step < taken_at[slot]:
                patch = painter.unheld(named, *state_at(slot, step), (step, until))
                patches.append(patch._replace(start=slot / count, size=1 / count, text=""))
    return patches


def _slot_state(views: Sequence[DeviceView]) -> tuple[Paint, str]:
    """The best that any partition over a slot offers."""
    for state in ("free", "tainted", "unavailable"):
        if alike := [view for view in views if view.state == state]:
            names = some_of([view.device.name for view in alike])
            return STATES[state], f"Free for {names}" if state == "free" else device_state(alike[0])
    return BLOCKED, _STRANDED


def _runs(numbers: list[int]) -> list[tuple[int, int]]:
    """The first number and the length of each consecutive run."""
    firsts = [number for number in numbers if number - 1 not in numbers]
    lasts = [number for number in numbers if number + 1 not in numbers]
    return [(first, last - first + 1) for first, last in zip(firsts, lasts, strict=True)]


def _profile(piece: Hardware, view: DeviceView) -> str:
    return str(own_attribute(piece.driver, view.device, "profile") or view.device.name)


def card_meters(painter: Painter, subject: Subject, card: CardView) -> list[Meter]:
    holdings = [(Hold((holding.pod,), "Shared through HAMi"), holding) for holding in card.holdings]
    holdings += [
        (Hold((step.holder,), f"Taken in step {number}", number), CardHolding("", 1, taken.memory, taken.cores))
        for number, step in painter.steps
        for taken in step.cards
        if taken.id == card.id
    ]
    rest = _card_state(card)
    gauges = [
        Gauge("memory", card.memory, lambda size: byte_size(size * 2**20), rest),
        Gauge("cores", card.cores, decimal, rest),
        Gauge("slots", card.slots, decimal, rest),
    ]
    meters = [_instance_meter(painter, subject, card, rest)] if 0 < card.mig_slots <= _MOST_SLOTS else []
    for gauge in gauges:
        if gauge.total:
            parts = [(hold, getattr(holding, gauge.name)) for hold, holding in holdings]
            meters.append(_gauge_meter(painter, subject, gauge, parts))
    return meters


def _card_state(card: CardView) -> tuple[Paint, str]:
    """The paint and state of what nobody holds of a HAMi card."""
    if card.cordoned or not card.healthy:
        return UNAVAILABLE, "Cordoned" if card.healthy else "Unhealthy"
    if card_shares(card).free:
        return FREE, "Free"
    return BLOCKED, "Blocked: the card's memory, cores or slots are used up"


def _instance_meter(painter: Painter, subject: Subject, card: CardView, rest: tuple[Paint, str]) -> Meter:
    placed = [(holding.pod, instance) for holding in card.holdings for instance in holding.instances]
    inside = [(pod, mig) for pod, mig in placed if 0 <= mig.start < mig.start + mig.size <= card.mig_slots]
    taken_at = {slot: 0 for _, mig in inside for slot in range(mig.start, mig.start + mig.size)}
    patches = [
        painter.held(subject, Hold((pod,), f"MIG instance {mig.profile}"))._replace(
            start=mig.start / card.mig_slots, size=mig.size / card.mig_slots, text=mig.profile
        )
        for pod, mig in inside
    ]
    return Meter(patches + _empty_slots(painter, subject, card.mig_slots, taken_at, lambda _slot, _step: rest))


def plugin_meters(
    painter: Painter, subject: Subject, piece: Hardware, node: Node, pods: Sequence[Holder]
) -> list[Meter]:
    """The API says how many of an extended resource each pod has, but not which."""
    return [
        _gauge_meter(
            painter,
            subject._replace(name=name),
            Gauge(short_name(name), node.allocatable[name].value, decimal, (FREE, "Free")),
            [(Hold((pod.name,), "Requested"), pod.requests.get(name, 0)) for pod in pods],
        )
        for name in piece.resources
        if name in node.allocatable
    ]


def crowd_meter(painter: Painter, subject: Subject, pieces: Sequence[Hardware]) -> Meter:
    """For more like devices than are worth a cell each. The slice order shows them one by one."""
    held: Counter[tuple[int, tuple[str, ...]]] = Counter()
    idle = []
    for piece in pieces:
        if holds := painter.holds(piece, piece.devices[0]):
            held[holds[0].step, holds[0].holders] += 1
        else:
            idle.append(piece.devices[0])
    paint, _ = _slot_state(idle)
    gauge = Gauge("devices", len(pieces), decimal, (paint, "Not held"))
    parts = [(Hold(holders, "Allocated", step), count) for (step, holders), count in sorted(held.items())]
    return _gauge_meter(painter, subject, gauge, parts)
