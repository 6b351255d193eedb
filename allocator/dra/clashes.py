"""Causes for requests that each find enough devices on a node, but cannot all be served at once."""

from collections import Counter
from collections.abc import Sequence

from allocator.dra.causes import DeviceCause
from allocator.model.base import Value
from allocator.model.causes import Closeness
from allocator.model.wording import counted, listed, short_name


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
