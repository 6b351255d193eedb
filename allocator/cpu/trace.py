"""The observer of an assignment: each step taken and why, and the quirks of kubelet that were met."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from allocator.cpu.views import StepKind
from allocator.model.bitset import from_members
from allocator.model.cpuset import MAX_CPU_ID, format_cpuset
from allocator.model.report import Notice

_NOUNS: dict[StepKind, str] = {
    "numa": "whole NUMA node",
    "socket": "whole socket",
    "uncore": "whole L3 cache",
    "cores": "core",
    "threads": "CPU",
}


class Reason(Enum):
    WHOLE = "Wholly free, and no larger than what was still needed."
    ONE_CACHE = "The first L3 cache whose lowest cores hold exactly the rest of the request."
    CORES = "Wholly free cores, taken where the fewest CPUs are free so that larger spaces stay whole."
    THREADS = "No wholly free core was left that fits, so single threads follow, from partly used cores first."
    SPREAD = "distribute-cpus-across-cores takes the CPUs of a socket in order of id."


class Quirk(Enum):
    BUSY_SIBLING = (
        "Cores or sockets differ in size on this machine, and kubelet takes a partly used one for free: "
        "the pod gets a CPU that is reserved or already pinned."
    )
    COMBINATION_OVERWRITE = (
        "With distribute-cpus-across-numa kubelet overwrites its best choice of NUMA nodes while it searches, "
        "and uses other nodes than those it chose."
    )
    SHORT_ASSIGNMENT = "kubelet counts some CPUs twice on this machine, and pins fewer than were asked for."
    SPLIT_CORE = "full-pcpus-only checks counts only: the pod gets part of a core whose other threads are not its own."
    HINT_UNPROVEN = "The search for the best NUMA nodes ran out of budget, so kubelet may choose other ones."

    @property
    def notice(self) -> Notice:
        return Notice(self.name.lower(), self.value)


class Step(NamedTuple):
    kind: StepKind
    ids: tuple[int, ...]
    cpus: int
    reason: Reason
    purpose: str  # The part of the request that this step serves, if it was split.

    @property
    def what(self) -> str:
        return named(_NOUNS[self.kind], self.ids)

    @property
    def why(self) -> str:
        return f"{self.purpose} {self.reason.value}".lstrip()


@dataclass(slots=True)
class Trace:
    steps: list[Step] = field(default_factory=list)
    quirks: set[Quirk] = field(default_factory=set)
    purpose: str = ""

    def took(self, kind: StepKind, ids: Iterable[int], cpus: int, reason: Reason) -> None:
        self.steps.append(Step(kind, tuple(ids), cpus, reason, self.purpose))


def named(noun: str, ids: Sequence[int]) -> str:
    """`core 4`, `cores 12 and 13` or `cores 2-9,12`."""
    if len(ids) > 2 and max(ids) <= MAX_CPU_ID:  # Socket ids can be far larger.
        return f"{noun}s {format_cpuset(from_members(ids))}"
    return f"{noun}{'s' * (len(ids) > 1)} {' and '.join(map(str, sorted(ids)))}"


def story(steps: Iterable[Step]) -> str:
    return ", then ".join(step.what for step in steps)
