"""The API server's rules for a ResourceSlice."""

from allocator.analysis.lint.api.devices import DeviceChecker, counter_problems, taint_problems
from allocator.analysis.lint.api.problems import (
    DRIVER,
    LABEL,
    LABEL_KEY,
    LABEL_VALUE,
    POOL,
    SUBDOMAIN,
    VALUE,
    Problem,
    Problems,
    at_most,
    entries,
    once_each,
    under,
    unique,
)
from allocator.model.selectors import NodeSelectorTerm, Requirement
from allocator.model.slices import (
    MAX_ADVANCED_DEVICES,
    MAX_COUNTER_SETS,
    MAX_DEVICES,
    CounterSet,
    Device,
    SliceSpec,
    TaintRuleSpec,
    device_limit,
)

OUTDATED = "outdated_slice"  # Kubernetes 1.34 takes it, and later releases do not.
_SELECTION = "node_selection"
_SINCE = "since Kubernetes 1.35"
_MAX_SETS_DRAWN_ON, _MAX_SETS_IN_1_34 = 2, 32


class SliceChecker:
    def __init__(self) -> None:
        self._device = DeviceChecker()
        self._devices = once_each(self._device_problems)
        self._own_node_selection = once_each(_own_node_selection_problems)
        self._counter_sets = once_each(_counter_set_problems)

    def problems(self, spec: SliceSpec) -> Problems:
        yield from DRIVER.check("driver", spec.driver)
        yield from POOL.check("pool.name", spec.pool.name)
        if (count := spec.pool.resource_slice_count) < 1:
            yield Problem(VALUE, "pool.resourceSliceCount", "it must be at least 1", f"is {count or 'missing or 0'}")
        if spec.pool.generation < 0:
            yield Problem(VALUE, "pool.generation", "it cannot be negative")
        yield from _reach_problems(spec)
        if spec.per_device_node_selection:
            yield from entries("devices", spec.devices, None, _reach_problems)
        else:
            yield from self._own_node_selection(spec.devices)
        if spec.devices and spec.shared_counters:
            yield Problem(OUTDATED, "", f"{_SINCE} they go in separate slices", "has both devices and sharedCounters")
        yield from self._devices(spec.devices)
        if spec.shared_counters:
            yield from self._counter_sets(spec.shared_counters)

    def _device_problems(self, devices: tuple[Device, ...]) -> Problems:
        yield from at_most("devices", len(devices), MAX_DEVICES, "devices")
        if MAX_ADVANCED_DEVICES < len(devices) <= MAX_DEVICES and device_limit(devices) < len(devices):
            rule = f"{_SINCE} the limit is {MAX_ADVANCED_DEVICES} if any has taints, counters or list attributes"
            yield Problem(OUTDATED, "devices", rule, f"has {len(devices)} devices")
        yield from unique("devices", [device.name for device in devices])
        yield from entries("devices", devices, None, self._device.problems)
        for index, device in enumerate(devices):
            if len(device.consumes_counters) > _MAX_SETS_DRAWN_ON:
                yield from _set_count_problems(
                    f"devices[{index}].consumesCounters", len(device.consumes_counters), _MAX_SETS_DRAWN_ON
                )


def _set_count_problems(field: str, count: int, limit: int) -> list[Problem]:
    if limit < count <= _MAX_SETS_IN_1_34:
        return [Problem(OUTDATED, field, f"{_SINCE} the limit is {limit}", f"has {count} counter sets")]
    return at_most(field, count, limit, "counter sets")


def _counter_set_problems(sets: tuple[CounterSet, ...]) -> Problems:
    yield from _set_count_problems("sharedCounters", len(sets), MAX_COUNTER_SETS)
    yield from unique("sharedCounters", [each.name for each in sets])
    yield from entries("sharedCounters", sets, None, lambda each: LABEL.check("name", each.name))
    yield from entries("sharedCounters", sets, None, counter_problems)


def _own_node_selection_problems(devices: tuple[Device, ...]) -> Problems:
    for index, device in enumerate(devices):
        if device.node_name or device.node_selector or device.all_nodes:
            yield Problem(_SELECTION, f"devices[{index}]", "that takes perDeviceNodeSelection", "selects nodes itself")
            return


def _reach_problems(place: SliceSpec | Device) -> Problems:
    ways = {"nodeName": place.node_name, "nodeSelector": place.node_selector, "allNodes": place.all_nodes}
    if isinstance(place, SliceSpec):
        ways["perDeviceNodeSelection"] = place.per_device_node_selection
    given = [way for way, value in ways.items() if value]
    if len(given) != 1:
        found = f"sets {' and '.join(given)}" if given else "selects no node"
        yield Problem(_SELECTION, "", f"it needs exactly one of {', '.join(ways)}", found)
    if place.node_name:
        yield from SUBDOMAIN.check("nodeName", place.node_name)
    if place.node_selector:
        field, terms = "nodeSelector.nodeSelectorTerms", place.node_selector.node_selector_terms
        if len(terms) != 1:
            yield Problem(_SELECTION, field, "it needs exactly one", f"has {len(terms)} terms")
        yield from entries(field, terms, None, _term_problems)


def _term_problems(term: NodeSelectorTerm) -> Problems:
    yield from entries("matchExpressions", term.match_expressions, None, _expression_problems)
    yield from entries("matchFields", term.match_fields, None, _field_problems)


def _expression_problems(test: Requirement) -> Problems:
    count = len(test.values)
    if test.operator in ("In", "NotIn"):
        wanted, is_valid = "at least one", count > 0
    elif test.operator in ("Gt", "Lt"):
        wanted, is_valid = "exactly one", count == 1
    else:
        wanted, is_valid = "none", count == 0
    if not is_valid:
        yield Problem(_SELECTION, "values", f"{test.operator} takes {wanted}", f"has {count}")
    yield from LABEL_KEY.check("key", test.key)
    yield from entries("values", test.values, None, lambda value: LABEL_VALUE.check("", value))


def _field_problems(test: Requirement) -> Problems:
    if test.key != "metadata.name" or test.operator not in ("In", "NotIn") or len(test.values) != 1:
        yield Problem(_SELECTION, "", "only metadata.name can be matched, by In or NotIn with one value")
    yield from entries("values", test.values, None, lambda value: SUBDOMAIN.check("", value))


def taint_rule_problems(spec: TaintRuleSpec) -> Problems:
    yield from under("taint", taint_problems(spec.taint))
    if selector := spec.device_selector:
        parts = (("driver", DRIVER, selector.driver), ("pool", POOL, selector.pool), ("device", LABEL, selector.device))
        for field, form, name in parts:
            if name is not None:
                yield from form.check(f"deviceSelector.{field}", name)
