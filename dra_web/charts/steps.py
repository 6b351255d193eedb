"""Highlights that a node map shows one at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from allocator.cpu.views import Assignment
from allocator.model.claims import DeviceResult
from allocator.model.report import CardTaken, PodResult
from dra_web.charts.wording import listed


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
    steps = []
    for result in results:
        if result.node == node and result.outcome == "placed":
            cpus = ",".join(filter(None, result.cpus.values()))
            devices = [device for claim in result.claims.values() for device in claim.devices.results]
            cards = [card for choice in result.cards.values() for card in choice.taken]
            taken = [device.device for device in devices] + [f"card {card.index}" for card in cards]
            note = "; ".join(filter(None, (listed(taken), cpus and f"CPUs {cpus}"))) or "No device or CPU of its own"
            steps.append(Step(result.name, result.name, note, cpus, devices, cards))
    return steps


def assignment_steps(assignment: Assignment) -> list[Step]:
    return [Step(f"{step.pod}: {step.what}", step.pod, step.why, step.cpus) for step in assignment.steps]
