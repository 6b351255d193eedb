"""Highlights that a node map shows one at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from allocator.cpu.views import Assignment
from allocator.model.claims import DeviceResult
from allocator.model.report import CardTaken, PodResult
from allocator.model.wording import some_of


@dataclass(frozen=True)
class Step:
    label: str
    holder: str
    note: str = ""
    cpus: str = ""
    devices: Sequence[DeviceResult] = ()
    cards: Sequence[CardTaken] = ()


def placement_steps(results: Iterable[PodResult], node: str) -> list[Step]:
    """A step for each pod that a run placed on the node."""
    return [_placement_step(result) for result in results if result.node == node and result.outcome == "placed"]


def _placement_step(result: PodResult) -> Step:
    cpus = ",".join(filter(None, result.cpus.values()))
    devices = [device for claim in result.claims.values() for device in claim.devices.results]
    cards = [card for choice in result.cards.values() for card in choice.taken]
    names = [device.device for device in devices] + [f"card {card.index}" for card in cards]
    taken = [some_of(names, shown=8)] if names else []
    if cpus:
        taken.append(f"CPUs {cpus}")
    return Step(result.name, result.name, "; ".join(taken) or "No device or CPU of its own", cpus, devices, cards)


def assignment_steps(assignment: Assignment) -> list[Step]:
    return [Step(f"{step.pod}: {step.what}", step.pod, step.why, step.cpus) for step in assignment.steps]
