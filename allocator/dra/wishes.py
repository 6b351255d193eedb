"""Claims with their classes looked up and their requests checked, ready to be put to any node."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from allocator.dra.faults import ClassMissing, InvalidClaim
from allocator.model.base import to_json
from allocator.model.causes import Cause
from allocator.model.claims import ClaimSpec, DeviceClass, DeviceConstraint, DeviceRequest, ExactRequest
from allocator.model.gates import FeatureGates
from allocator.model.quantity import Quantity
from allocator.model.selectors import Toleration
from allocator.model.wording import listed, short_name

# What to call the devices of a class, by the words in its name.
_NOUNS = (
    (r"\bmig\b", "MIG device"),
    (r"\b(nic|net|dranet|rdma|sriov)", "NIC"),
    (r"\bgpu", "GPU"),
    (r"\bcpu", "CPU"),
    (r"\btpu", "TPU"),
    (r"\bfpga", "FPGA"),
)


class Criteria(NamedTuple):
    """All that decides whether an idle device suits a request."""

    expressions: tuple[str, ...]  # The class's, then the request's.
    tolerations: tuple[Toleration, ...]
    capacity: tuple[tuple[str, Quantity], ...]


@dataclass(frozen=True, slots=True, eq=False)
class Wish:
    """A request, or one of its alternatives."""

    name: str
    spec: ExactRequest
    device_class: DeviceClass
    criteria: Criteria
    class_expressions: tuple[str, ...]  # The first of the criteria's.
    constraints: tuple[int, ...]  # Those of its claim that cover it.
    wants_all: bool
    noun: str

    @property
    def is_alternative(self) -> bool:
        return "/" in self.name

    @property
    def request(self) -> str:
        """The name of the request that it is, or is an alternative of."""
        return self.name.partition("/")[0]

    @property
    def asked_capacity(self) -> str:
        return listed([f"{amount} {short_name(name)}" for name, amount in self.criteria.capacity])


@dataclass(frozen=True, eq=False)
class ClaimWishes:
    spec: ClaimSpec
    requests: tuple[tuple[Wish, ...], ...]

    @cached_property
    def wishes(self) -> tuple[Wish, ...]:
        """Every alternative of every request."""
        return tuple(wish for wishes in self.requests for wish in wishes)

    @property
    def constraints(self) -> tuple[DeviceConstraint, ...]:
        return self.spec.devices.constraints


class WishBook:
    """Equal specs give the same object, so that what follows can cache by identity."""

    def __init__(self, classes: Mapping[str, DeviceClass], gates: FeatureGates) -> None:
        self.classes = classes
        self.gates = gates
        self._known: dict[bytes, ClaimWishes | Cause] = {}

    def __len__(self) -> int:
        return len(self._known)

    def read(self, spec: ClaimSpec) -> ClaimWishes | Cause:
        key = to_json(spec)
        if key not in self._known:
            self._known[key] = self._fault(spec) or ClaimWishes(
                spec, tuple(self._wishes(request, spec.devices.constraints) for request in spec.devices.requests)
            )
        return self._known[key]

    def _wishes(self, request: DeviceRequest, constraints: tuple[DeviceConstraint, ...]) -> tuple[Wish, ...]:
        wishes = []
        for name, spec in request.alternatives.items():
            device_class = self.classes[spec.device_class_name]
            selectors = (*device_class.spec.selectors, *spec.selectors)
            expressions = tuple(selector.cel.expression if selector.cel else "" for selector in selectors)
            capacity = tuple(spec.capacity.requests.items()) if spec.capacity else ()
            covering = tuple(
                index
                for index, constraint in enumerate(constraints)
                if not constraint.requests or request.name in constraint.requests or name in constraint.requests
            )
            criteria = Criteria(expressions, spec.tolerations, capacity)
            noun = next((noun for words, noun in _NOUNS if re.search(words, device_class.name)), "device")
            of_class, wants_all = expressions[: len(device_class.spec.selectors)], spec.allocation_mode == "All"
            wishes.append(Wish(name, spec, device_class, criteria, of_class, covering, wants_all, noun))
        return tuple(wishes)

    def _fault(self, spec: ClaimSpec) -> Cause | None:
        for request in spec.devices.requests:
            for name, alternative in request.alternatives.items():
                if alternative.device_class_name not in self.classes:
                    known = tuple(sorted(self.classes))
                    return ClassMissing(request=name, device_class=alternative.device_class_name, known_classes=known)
                if problem := self._problem(request, alternative):
                    return InvalidClaim(request=name, problem=problem)
        if not all(each.attribute for each in spec.devices.constraints):
            return InvalidClaim(problem="has a constraint with neither matchAttribute nor distinctAttribute")
        return None

    def _problem(self, request: DeviceRequest, spec: ExactRequest) -> str:
        gated = (
            (bool(request.first_available), self.gates.prioritized_list, "firstAvailable", "DRAPrioritizedList"),
            (spec.capacity is not None, self.gates.consumable_capacity, "capacity", "DRAConsumableCapacity"),
            (spec.admin_access is not None, self.gates.admin_access, "adminAccess", "DRAAdminAccess"),
        )
        for is_used, is_on, field, gate in gated:
            if is_used and not is_on:
                return f"uses {field}, but the {gate} feature gate is off"
        if spec.allocation_mode not in ("ExactCount", "All"):
            return f"has allocationMode {spec.allocation_mode!r}, which is neither ExactCount nor All"
        if not all(selector.cel for selector in spec.selectors):
            return "has a selector without a CEL expression"
        return ""
