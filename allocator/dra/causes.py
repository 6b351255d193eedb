"""What the causes about a node's devices have in common, and those of one request that finds too few.

The others are in `clashes` and `faults`.
"""

from abc import abstractmethod

from allocator.model.base import Value
from allocator.model.causes import Cause, Closeness
from allocator.model.selectors import Taint
from allocator.model.wording import counted, listed, short_name


class Stage(Value, frozen=True):
    test: str  # published, class, selector, taints, free, counters, capacity or constraint
    label: str
    devices: int  # How many are left after it.


class Funnel(Value, frozen=True):
    claim: str
    request: str
    wanted: int
    stages: tuple[Stage, ...]


class Correction(Value, frozen=True):
    """A selector that was probably meant."""

    wrong: str
    right: str
    expression: str
    corrected: str


class DeviceCause(Cause, frozen=True, kw_only=True):
    """The fields from `funnels` on, here and in the subclasses, are filled in only when the cause is explained."""

    claim: str = ""  # Its name in the pod.
    noun: str = "device"
    funnels: tuple[Funnel, ...] = ()
    conflict: tuple[str, ...] = ()  # The fewest requests and constraints that cannot all be met.
    times_out: bool = False
    abandoned: tuple[str, ...] = ()  # Claims in the way whose pods are gone or have finished.

    def sentence(self, node: str) -> str:
        slow = " kube-scheduler would time out before it found that out." if self.times_out else ""
        return f"Wants {self.wants()}. {self.finding(node)}.{self._about_abandoned()}{slow}"

    def _about_abandoned(self) -> str:
        if not self.abandoned:
            return ""
        if len(self.abandoned) == 1:
            return f" Claim {self.abandoned[0]} still holds devices, but its pod has finished or is not in the input."
        claims = listed(self.abandoned, 2)
        return f" Claims {claims} still hold devices, but their pods have finished or are not in the input."

    @property
    def lacking(self) -> str:
        is_a_count = self.code in ("not_enough_free_devices", "selector_matches_nothing")
        return f"{self.noun}s" if is_a_count else f"{self.noun}s: {super().lacking}"

    def wants(self) -> str:
        return counted(self.wanted, self.noun)

    @abstractmethod
    def finding(self, node: str) -> str:
        """What the node has instead, without a full stop."""


class OutOfBudget(DeviceCause, frozen=True, kw_only=True):
    code = "search_budget_exhausted"
    outcome = "undecided"
    closeness: Closeness = Closeness.MISALIGNED

    def finding(self, node: str) -> str:
        return f"The search on {node} ran out of budget before it found an allocation or proved that there is none"


class NothingMatches(DeviceCause, frozen=True, kw_only=True):
    code = "selector_matches_nothing"
    device_class: str
    of_class: bool  # Whether the node has devices of the class at all.
    anywhere: bool = True  # False once it is known that no other node has a match either.
    clause: str = ""
    attribute: str = ""
    sought: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    correction: Correction | None = None

    def finding(self, node: str) -> str:
        where = f"on {node}" if self.anywhere else "in the cluster"
        if not self.of_class:
            return f"No device {where} is of class {self.device_class}"
        if not self.attribute:
            return f"No {self.noun} {where} passes {self.clause or 'its selectors'}"
        exist = f"the values that exist are {listed(self.values)}" if self.values else "none has that attribute"
        meant = f". The nearest is '{self.correction.right}'" if self.correction and len(self.values) != 1 else ""
        return f"No {self.noun} {where} has {short_name(self.attribute)} {' or '.join(self.sought)}; {exist}{meant}"


class PoolUnusable(DeviceCause, frozen=True, kw_only=True):
    code = "pool_unusable"
    closeness: Closeness = Closeness.BLOCKED
    status: str
    problem: str
    driver: str

    def finding(self, node: str) -> str:
        return f"The {self.driver} pool that has them on {node} is {self.status} and offers nothing: {self.problem}"


class NotEnoughFree(DeviceCause, frozen=True, kw_only=True):
    code = "not_enough_free_devices"
    matching: int

    def finding(self, node: str) -> str:
        if self.matching < self.wanted:
            return f"{node} has only {self.matching} that {'matches' if self.matching == 1 else 'match'}"
        free = f"only {self.available}" if self.available else "none"
        return f"{node} has {self.matching} matching, but {free} {'are' if self.available > 1 else 'is'} free"


class Tainted(DeviceCause, frozen=True, kw_only=True):
    code = "device_tainted"
    closeness: Closeness = Closeness.BLOCKED
    free: int
    devices: tuple[str, ...] = ()
    taints: tuple[Taint, ...] = ()

    def finding(self, node: str) -> str:
        tainted = self.free - self.available
        which = listed(self.devices) or f"{tainted} of them"
        taints = f"the taint {listed([str(taint) for taint in self.taints])}" if self.taints else "a taint"
        return (
            f"{node} has {self.free} free, but {which} {'has' if tainted == 1 else 'have'} {taints}, "
            "which the request does not tolerate"
        )


class CountersExhausted(DeviceCause, frozen=True, kw_only=True):
    code = "counters_exhausted"
    closeness: Closeness = Closeness.BLOCKED
    free: int
    counter_sets: tuple[str, ...] = ()
    counters: tuple[str, ...] = ()
    overdrawn: bool = False

    def finding(self, node: str) -> str:
        blocked = self.free - self.available
        which = f"{blocked} of them" if self.available else "it" if blocked == 1 else "every one"
        if self.overdrawn:
            return f"{node} has {self.free} unallocated, but an overdrawn counter in the pool blocks {which}"
        short = f" (of {listed(self.counter_sets)})" if self.counter_sets else ""
        return f"{node} has {self.free} unallocated, but other partitions use counters needed by {which}{short}"


class CapacityExhausted(DeviceCause, frozen=True, kw_only=True):
    code = "capacity_exhausted"
    free: int
    asked: str  # Such as "16Gi memory". Empty if the request names no capacity.
    most: str = ""  # What the roomiest device has.

    def wants(self) -> str:
        each = " each" if self.wanted > 1 else ""
        return f"{super().wants()} with {self.asked}{each}" if self.asked else super().wants()

    def finding(self, node: str) -> str:
        enough = f"only {self.available}" if self.available else "none"
        verb = "can give that much" if self.closeness == Closeness.TOO_SMALL else "has that much left"
        most = f": the most is {self.most}" if self.most else ""
        return f"{node} has {self.free} matching, but {enough} {verb}{most}"
