"""Why claims cannot be allocated on a node, and the words for it."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches

from allocator.model.base import Value
from allocator.model.causes import Cause, Closeness
from allocator.model.claims import MAX_RESULTS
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

    def sentence(self, node: str) -> str:
        slow = " kube-scheduler would time out before it found that out." if self.times_out else ""
        return f"Wants {self.wants()}. {self.finding(node)}.{slow}"

    @property
    def lacking(self) -> str:
        is_a_count = self.code in ("not_enough_free_devices", "selector_matches_nothing")
        return f"{self.noun}s" if is_a_count else f"{self.noun}s: {super().lacking}"

    def wants(self) -> str:
        return counted(self.wanted, self.noun)

    def finding(self, node: str) -> str:
        raise NotImplementedError


class ClassMissing(Cause, frozen=True, kw_only=True):
    code = "device_class_missing"
    closeness: Closeness = Closeness.NO_SUCH_HARDWARE
    claim: str = ""
    device_class: str
    known_classes: tuple[str, ...]

    def sentence(self, node: str) -> str:
        closest = get_close_matches(self.device_class, self.known_classes, len(self.known_classes) or 1, cutoff=0)
        known = f"The cluster has {listed(closest)}" if closest else "The input holds no DeviceClass at all"
        return f"There is no DeviceClass {self.device_class}, which request {self.request} names. {known}."


class ClaimUnusable(Cause, frozen=True, kw_only=True):
    code = "claim_unavailable"
    closeness: Closeness = Closeness.EXCLUDED
    claim: str = ""
    subject: str
    problem: str

    def sentence(self, node: str) -> str:
        return f"{self.subject} {self.problem}."


class AllocatedElsewhere(Cause, frozen=True, kw_only=True):
    code = "claim_allocated_elsewhere"
    closeness: Closeness = Closeness.EXCLUDED
    claim: str

    def sentence(self, node: str) -> str:
        return f"Claim {self.claim} is already allocated, to devices that {node} cannot use."


class InvalidClaim(Cause, frozen=True, kw_only=True):
    code = "invalid_claim"
    outcome = "error"
    claim: str = ""
    problem: str

    def sentence(self, node: str) -> str:
        return f"{f'Request {self.request} of claim' if self.request else 'Claim'} {self.claim} {self.problem}."


class TooManyResults(Cause, frozen=True, kw_only=True):
    code = "too_many_devices"
    outcome = "error"
    claim: str

    def sentence(self, node: str) -> str:
        return (
            f"Claim {self.claim} needs at least {self.wanted} devices on {node}. A claim holds {MAX_RESULTS} at most."
        )


class PoolUnsettled(Cause, frozen=True, kw_only=True):
    code = "pool_unusable"
    outcome = "error"
    claim: str
    pool: str
    problem: str

    def sentence(self, node: str) -> str:
        return (
            f"Request {self.request} wants all matching devices, which the scheduler refuses while it sees any "
            f"unusable pool. Pool {self.pool} is one: {self.problem}."
        )


class AllBreaksConstraint(Cause, frozen=True, kw_only=True):
    code = "constraint_unsatisfiable"
    outcome = "error"
    claim: str
    constraint: int
    attribute: str
    device: str

    def sentence(self, node: str) -> str:
        return (
            f"Request {self.request} wants all matching devices, but {self.device} on {node} breaks the constraint "
            f"on {self.attribute}, which the scheduler treats as an error."
        )


class SelectorFails(Cause, frozen=True, kw_only=True):
    code = "cel_error"
    outcome = "error"
    claim: str
    device_class: str = ""  # Set if the selector is the class's.
    expression: str
    error: str
    device: str = ""  # Empty if it does not compile.
    missing: str = ""  # The attribute or capacity that the device lacks.
    clause: str = ""
    published: tuple[str, ...] = ()
    correction: Correction | None = None

    def sentence(self, node: str) -> str:
        owner = f"DeviceClass {self.device_class}" if self.device_class else f"request {self.request}"
        if not self.device:
            return f"A selector of {owner} does not compile: {self.error}."
        if not self.missing:
            return f"A selector of {owner} fails on {self.device} of {node}: {self.error}."
        lacks = (
            f"A selector of {owner} reads '{short_name(self.missing)}', which {self.device} on {node} does not have."
        )
        if self.correction:
            return f"{lacks} The driver publishes '{self.correction.right}'."
        return f"{lacks} It has {listed(self.published, 8)}." if self.published else lacks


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
        meant = f". The nearest is '{self.correction.right}'" if self.correction and len(self.values) > 1 else ""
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
        return (
            f"{node} has {self.free} matching, but {enough} {verb}{f': the most is {self.most}' if self.most else ''}"
        )


class Supply(Value, frozen=True):
    request: str
    noun: str
    wanted: int
    usable: int
    by_value: tuple[int, ...] = ()  # How many usable devices have each value, in the order of the cause's `values`.


class RequestsClash(DeviceCause, frozen=True, kw_only=True):
    """Each request could be served alone."""

    code = "not_enough_free_devices"
    supplies: tuple[Supply, ...] = ()

    def wants(self) -> str:
        totals: Counter[str] = Counter()
        for supply in self.supplies:
            totals[supply.noun] += supply.wanted
        requests = [supply.request for supply in self.supplies]
        which = f"requests {listed(requests)}" if len(set(requests)) == len(requests) else f"{len(requests)} requests"
        shared = f" (in {which})" if len(totals) < len(requests) else ""
        return listed([counted(count, noun) for noun, count in totals.items()]) + shared if totals else super().wants()

    def finding(self, node: str) -> str:
        if self.available >= self.wanted:
            return f"On {node} each request fits alone, but they compete for the same devices"
        return f"On {node} each request fits alone, but together they can choose from only {self.available} free"


class CountersClash(RequestsClash, frozen=True, kw_only=True):
    code = "counters_exhausted"
    closeness: Closeness = Closeness.BLOCKED

    def finding(self, node: str) -> str:
        return f"{node} has enough unallocated, but they overlap: its counters cannot pay for that many at once"


class CapacityClash(RequestsClash, frozen=True, kw_only=True):
    code = "capacity_exhausted"
    closeness: Closeness = Closeness.BLOCKED

    def finding(self, node: str) -> str:
        return f"On {node} each share fits alone, but there is no way to pack them all into the capacity that is left"


class ConstraintUnmet(RequestsClash, frozen=True, kw_only=True):
    """`available` is how many of the covered devices could be had within the constraint."""

    code = "constraint_unsatisfiable"
    closeness: Closeness = Closeness.MISALIGNED
    constraint: int  # Its place in the claim.
    attribute: str
    distinct: bool
    values: tuple[str, ...] = ()
    also: tuple[str, ...] = ()  # The other constraints in the conflict.

    def wants(self) -> str:
        name = short_name(self.attribute)
        return (
            f"{super().wants()}, each with a different {name}"
            if self.distinct
            else f"{super().wants()} under one {name}"
        )

    def finding(self, node: str) -> str:
        name = short_name(self.attribute)
        if not self.supplies:
            return f"{node} has enough free, but not in that arrangement"
        if lacking := next((supply for supply in self.supplies if not any(supply.by_value)), None):
            return f"{node} has {counted(lacking.usable, f'free {lacking.noun}')}, but none publishes {self.attribute}"
        if self.available >= self.wanted:
            rivals = [rule if n == 1 else f"{n} more of {rule}" for rule, n in Counter(self.also).items()]
            return f"{node} has enough for that alone, but not together with {listed(rivals) or 'the other requests'}"
        if self.distinct:
            return f"The free ones on {node} have only {counted(len(self.values), 'different value')} of {name}"
        if len(self.supplies) > 1:
            free = self._amounts([supply.usable for supply in self.supplies])
            best = "; ".join(
                f"{name} {value} has {self._amounts([supply.by_value[place] for supply in self.supplies])}"
                for place, value in enumerate(self.values[:2])
            )
            return f"{node} has {free} free, but no {name} has all that is wanted: {best}"
        counts = self.supplies[0].by_value
        spread = (
            f"{counts[0]} under each {name}" if len(set(counts)) == 1 else f"at most {max(counts)} under one {name}"
        )
        return f"{node} has {self.supplies[0].usable} free, {spread}"

    def _amounts(self, counts: Sequence[int]) -> str:
        nouns_differ = len({supply.noun for supply in self.supplies}) == len(self.supplies)
        pairs = zip(counts, self.supplies, strict=True)
        return listed([counted(n, supply.noun) if nouns_differ else f"{n} for {supply.request}" for n, supply in pairs])
