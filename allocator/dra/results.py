"""The AllocationResult that the scheduler would write for the devices that the search picked."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from allocator.dra.capacity import consumption
from allocator.dra.layout import Layout
from allocator.dra.wishes import ClaimWishes, Wish
from allocator.model.claims import AllocatedDevices, Allocation, DeviceConfig, DeviceResult
from allocator.model.selectors import NodeSelector, NodeSelectorTerm, Requirement

Choice = tuple[Wish, int]  # A wish and the position of one device for it.


def allocation(key: str, claim: ClaimWishes, choices: Sequence[Choice], layout: Layout) -> Allocation:
    results = tuple(_result(key, wish, position, layout) for wish, position in choices)
    granted = list(dict.fromkeys(wish for wish, _ in choices))
    config = (*_class_config(granted), *_claim_config(claim, granted))
    return Allocation(AllocatedDevices(results, config), _node_selector([at for _, at in choices], layout))


def _result(key: str, wish: Wish, position: int, layout: Layout) -> DeviceResult:
    segment, device = layout.locate(position)
    driver, pool = segment.pool.key
    share_id, consumed = None, None
    if layout.shareable >> position & 1:
        # Made from the names, so that the same input gives the same report.
        share_id = str(uuid.uuid5(uuid.NAMESPACE_URL, "/".join((key, wish.name, driver, pool, device.name))))
        consumed = consumption(dict(wish.criteria.capacity), device.capacity)
    binds = layout.gates.honours_binding_conditions
    return DeviceResult(
        request=wish.name,
        driver=driver,
        pool=pool,
        device=device.name,
        admin_access=bool(wish.spec.admin_access),
        tolerations=wish.spec.tolerations,
        binding_conditions=device.binding_conditions if binds else (),
        binding_failure_conditions=device.binding_failure_conditions if binds else (),
        share_id=share_id,
        consumed_capacity=consumed or {},
    )


def _class_config(granted: list[Wish]) -> Iterator[DeviceConfig]:
    for name, device_class in {wish.device_class.name: wish.device_class for wish in granted}.items():
        requests = tuple(wish.name for wish in granted if wish.device_class.name == name)
        yield from (DeviceConfig("FromClass", requests, entry.opaque) for entry in device_class.spec.config)


def _claim_config(claim: ClaimWishes, granted: list[Wish]) -> Iterator[DeviceConfig]:
    for entry in claim.spec.devices.config:
        # The scheduler repeats an entry for each granted request that it names.
        named = sum(wish.name in entry.requests or wish.request in entry.requests for wish in granted)
        yield from repeat(DeviceConfig("FromClaim", entry.requests, entry.opaque), named if entry.requests else 1)


def _node_selector(positions: list[int], layout: Layout) -> NodeSelector | None:
    terms: list[NodeSelectorTerm] = []
    for position in positions:
        segment, device = layout.locate(position)
        place = device if segment.source.spec.per_device_node_selection else segment.source.spec
        if place.node_name or device.binds_to_node:
            return NodeSelector.naming(layout.node.name)
        if place.node_selector:
            terms += place.node_selector.node_selector_terms[:1]  # The API allows no more.
    expressions = _distinct(requirement for term in terms for requirement in term.match_expressions)
    fields = _distinct(requirement for term in terms for requirement in term.match_fields)
    return NodeSelector((NodeSelectorTerm(expressions, fields),)) if expressions or fields else None


def _distinct(requirements: Iterable[Requirement]) -> tuple[Requirement, ...]:
    first: dict[tuple[str, str, frozenset[str]], Requirement] = {}
    for requirement in requirements:
        first.setdefault((requirement.key, requirement.operator, frozenset(requirement.values)), requirement)
    return tuple(first.values())
