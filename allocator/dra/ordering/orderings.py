"""The orderings. A new one overrides what it changes, and joins ORDERINGS."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING, ClassVar

from allocator.dra.ordering.best_fit import Fitter
from allocator.dra.ordering.keys import DeviceKey, attribute_keys, size_keys, value_named
from allocator.model.errors import InputError
from allocator.model.slices import Device, ResourceSlice

if TYPE_CHECKING:
    from allocator.dra.question import Question
    from allocator.dra.search.solver import Solution

SLICE_RANK = "dra-web/rank"
POOL_RANK = "dra-web/pool-rank"
MAX_TEXT = 10_000
MAX_ATTRIBUTES = 32


class Ordering:
    """Kubernetes 1.36's own: pools by driver and name, slices by name, devices as listed. Ties fall back on it."""

    name: ClassVar[str] = "kubernetes"
    summary: ClassVar[str] = "Pools and slices by name, as in Kubernetes 1.36"
    argument_hint: ClassVar[str] = ""  # What may follow the name and a colon.
    sorts_devices: ClassVar[bool] = False  # If so, pools are cut into new slices before the search sees them.
    follows_occupancy: ClassVar[bool] = False  # If so, it weighs every candidate in `refine`.
    not_exportable: ClassVar[str] = ""  # Why no slices could make a scheduler follow it.

    def __init__(self, argument: str = "") -> None:
        self.text = f"{self.name}:{argument}" if argument else self.name
        self.terms = [term.strip() for term in argument.split(",") if term.strip()]

    def pool_key(self, slices: Sequence[ResourceSlice]) -> int:
        return 0

    def slice_key(self, item: ResourceSlice) -> int:
        return 0

    def device_keys(self, driver: str, devices: Sequence[Device]) -> Sequence[DeviceKey]:
        """A sort key for each of a pool's devices."""
        return [()] * len(devices)

    def refine(self, question: Question, first: Solution) -> Solution:
        """The devices that a pod takes on the node chosen for it."""
        return first

    def check(self, slices: Collection[ResourceSlice]) -> None:
        """Refuses an argument that names nothing in a whole cluster."""


class Rank(Ordering):
    name = "rank"
    summary = "Slices and pools of higher rank first"
    argument_hint = "SLICE=10,DRIVER/POOL=5"

    def __init__(self, argument: str = "") -> None:
        super().__init__(argument)
        self._ranks = {}
        for term in self.terms:
            name, _, rank = term.partition("=")
            self._ranks[name.strip()] = _whole_number(rank, subject=f"the rank of {name[:300]!r}")

    def pool_key(self, slices: Sequence[ResourceSlice]) -> int:
        return -self._rank(_pool_name(slices[0]), slices, POOL_RANK)

    def slice_key(self, item: ResourceSlice) -> int:
        return -self._rank(item.name, [item], SLICE_RANK)

    def _rank(self, name: str, slices: Iterable[ResourceSlice], annotation: str) -> int:
        if name in self._ranks:
            return self._ranks[name]
        ranks = (
            _whole_number(text, subject=f"ResourceSlice {item.name}", field=f"metadata.annotations[{annotation}]")
            for item in slices
            if (text := item.metadata.annotations.get(annotation)) is not None
        )
        return max(ranks, default=0)

    def check(self, slices: Collection[ResourceSlice]) -> None:
        if unknown := self._ranks.keys() - {name for item in slices for name in (item.name, _pool_name(item))}:
            raise InputError(f"there is no slice or DRIVER/POOL called {min(unknown)[:300]!r}", field="order")
        for item in slices:  # A faulty annotation is refused even if no pod comes to its node.
            self.slice_key(item)
            self.pool_key([item])


class ByAttribute(Ordering):
    name = "attribute"
    summary = "By the attributes or capacities named; - before a name for falling"
    argument_hint = "numaNode,-memory"
    sorts_devices = True

    def __init__(self, argument: str = "") -> None:
        super().__init__(argument)
        if not 0 < len(self.terms) <= MAX_ATTRIBUTES:
            problem = f"name from 1 to {MAX_ATTRIBUTES} attributes or capacities, as in attribute:{self.argument_hint}"
            raise InputError(problem, field="order")

    def device_keys(self, driver: str, devices: Sequence[Device]) -> Sequence[DeviceKey]:
        columns = [attribute_keys(driver, devices, term.lstrip("+-"), falling=term[0] == "-") for term in self.terms]
        return list(zip(*columns, strict=True))

    def check(self, slices: Collection[ResourceSlice]) -> None:
        lists = {id(item.spec.devices): item.spec for item in slices}.values()
        for name in (term.lstrip("+-") for term in self.terms):
            if all(value_named(spec.driver, device, name) is None for spec in lists for device in spec.devices):
                raise InputError(f"no device has an attribute or capacity called {name[:100]!r}", field="order")


class SmallestFit(Ordering):
    name = "smallest-fit"
    summary = "The smallest device first, by capacity and counters drawn"
    sorts_devices = True

    def device_keys(self, driver: str, devices: Sequence[Device]) -> Sequence[DeviceKey]:
        return size_keys(devices)


class BestFit(Ordering):
    name = "best-fit"
    summary = "Fills what is in use first, to keep cards, NUMA nodes and cores whole"
    follows_occupancy = True
    not_exportable = "it depends on which devices are in use; smallest-fit and attribute come closest"

    def __init__(self, argument: str = "") -> None:
        super().__init__(argument)
        self._fitter = Fitter()

    def refine(self, question: Question, first: Solution) -> Solution:
        return self._fitter.best(question, first)


class Shuffled(Ordering):
    name = "shuffled"
    summary = "Pools and slices at random, as before Kubernetes 1.36"
    argument_hint = "SEED"
    not_exportable = "it stands for a scheduler that follows no order"

    def __init__(self, argument: str = "") -> None:
        super().__init__(argument)
        self._seed = _whole_number(argument or "0", subject="the seed of shuffled")

    def pool_key(self, slices: Sequence[ResourceSlice]) -> int:
        return self._draw(_pool_name(slices[0]))

    def slice_key(self, item: ResourceSlice) -> int:
        return self._draw(item.name)

    def _draw(self, name: str) -> int:
        return int.from_bytes(blake2b(f"{self._seed} {name}".encode(), digest_size=8).digest())


ORDERINGS = {kind.name: kind for kind in (Ordering, Rank, ByAttribute, SmallestFit, BestFit, Shuffled)}
KUBERNETES = Ordering()


def parse_ordering(text: str) -> Ordering:
    """From `NAME` or `NAME:ARGUMENT`."""
    if len(text) > MAX_TEXT:
        raise InputError(f"an ordering is longer than the limit of {MAX_TEXT:,} characters", field="order")
    name, _, argument = (part.strip() for part in text.partition(":"))
    if (kind := ORDERINGS.get(name.lower())) is None:
        raise InputError(f"unknown ordering {name[:40]!r}; the known ones are {', '.join(ORDERINGS)}", field="order")
    if argument and not kind.argument_hint:
        raise InputError(f"{kind.name} takes nothing after its name", field="order")
    return kind(argument)


def _pool_name(item: ResourceSlice) -> str:
    return f"{item.spec.driver}/{item.spec.pool.name}"


def _whole_number(text: str, *, subject: str, field: str = "") -> int:
    if not re.fullmatch(r"\s*[+-]?[0-9]{1,18}\s*", text):
        raise InputError(f"expected a whole number, got {text[:40]!r}", subject=subject, field=field)
    return int(text)
