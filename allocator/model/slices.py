"""What drivers publish: devices in ResourceSlices, and the rules that taint them."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import field

from allocator.model.base import Value
from allocator.model.meta import KubernetesObject
from allocator.model.quantity import Quantity
from allocator.model.selectors import NodeSelector, Taint

RESOURCE_API = "resource.k8s.io/v1"
MAX_DEVICES = 128  # In one slice.
MAX_ADVANCED_DEVICES = 64  # In one slice, if any has taints, counters or list attributes.
MAX_COUNTER_SETS = 8  # In one slice.
AttributeType = Literal["int", "bool", "string", "version"]
Scalar = int | bool | str


class Attribute(Value, frozen=True):
    """Exactly one field is set."""

    integer: int | None = field(default=None, name="int")
    boolean: bool | None = field(default=None, name="bool")
    string: str | None = None
    version: str | None = None
    ints: tuple[int, ...] | None = None
    bools: tuple[bool, ...] | None = None
    strings: tuple[str, ...] | None = None
    versions: tuple[str, ...] | None = None

    @property
    def is_list(self) -> bool:
        return (self.ints, self.bools, self.strings, self.versions) != (None, None, None, None)

    @property
    def elements(self) -> tuple[AttributeType, tuple[Scalar, ...]]:
        """The type and the values, a scalar being a list of one."""
        if self.integer is not None:
            return "int", (self.integer,)
        if self.string is not None:
            return "string", (self.string,)
        if self.boolean is not None:
            return "bool", (self.boolean,)
        if self.version is not None:
            return "version", (self.version,)
        if self.ints is not None:
            return "int", self.ints
        if self.bools is not None:
            return "bool", self.bools
        if self.versions is not None:
            return "version", self.versions
        return "string", self.strings or ()

    def __str__(self) -> str:
        kind, values = self.elements
        return ", ".join(str(value).lower() if kind == "bool" else str(value) for value in values)


class ValidRange(Value, frozen=True):
    min: Quantity | None = None
    max: Quantity | None = None
    step: Quantity | None = None


class RequestPolicy(Value, frozen=True):
    default: Quantity | None = None
    valid_values: tuple[Quantity, ...] = ()
    valid_range: ValidRange | None = None


class Capacity(Value, frozen=True):
    value: Quantity
    request_policy: RequestPolicy | None = None

    @property
    def largest_request(self) -> Quantity:
        policy = self.request_policy or RequestPolicy()
        ceiling = policy.valid_range.max if policy.valid_range else max(policy.valid_values, default=None)
        return min(self.value, ceiling or self.value)


class Counter(Value, frozen=True):
    value: Quantity


class CounterSet(Value, frozen=True):
    name: str
    counters: dict[str, Counter] = {}


class CounterConsumption(Value, frozen=True):
    counter_set: str
    counters: dict[str, Counter] = {}
    compatibility_groups: tuple[str, ...] = ()


class Device(Value, frozen=True):
    name: str
    attributes: dict[str, Attribute] = {}
    capacity: dict[str, Capacity] = {}
    consumes_counters: tuple[CounterConsumption, ...] = ()
    node_name: str = ""
    node_selector: NodeSelector | None = None
    all_nodes: bool = False
    taints: tuple[Taint, ...] = ()
    binds_to_node: bool = False
    binding_conditions: tuple[str, ...] = ()
    binding_failure_conditions: tuple[str, ...] = ()
    allow_multiple_allocations: bool = False
    node_allocatable_resource_mappings: dict[str, Any] = {}  # Kubernetes 1.37 replaces this with the next.
    node_allocatable_resources: dict[str, Any] = {}

    def attribute(self, driver: str, qualified_name: str) -> Attribute | None:
        """By its full name or, in the driver's own domain, its short one."""
        if (found := self.attributes.get(qualified_name)) is not None:
            return found
        domain, _, short_name = qualified_name.partition("/")
        return self.attributes.get(short_name) if domain == driver else None


def device_limit(devices: Sequence[Device]) -> int:
    """The most devices that the API allows in a slice with such devices."""
    if any(device.taints or device.consumes_counters for device in devices):
        return MAX_ADVANCED_DEVICES
    kinds = {attribute for device in devices for attribute in device.attributes.values()}
    return MAX_ADVANCED_DEVICES if any(attribute.is_list for attribute in kinds) else MAX_DEVICES


class PoolReference(Value, frozen=True):
    name: str
    generation: int = 0
    resource_slice_count: int = 0


class SliceSpec(Value, frozen=True):
    driver: str
    pool: PoolReference
    node_name: str = ""
    node_selector: NodeSelector | None = None
    all_nodes: bool = False
    per_device_node_selection: bool = False
    shared_counters: tuple[CounterSet, ...] = ()
    devices: tuple[Device, ...] = ()
    partition_type_attribute: str = ""
    skip_node_operations: tuple[str, ...] = ()


class ResourceSlice(KubernetesObject, frozen=True, kw_only=True):
    KIND = "ResourceSlice"
    API_VERSION = RESOURCE_API

    spec: SliceSpec


class TaintSelector(Value, frozen=True):
    driver: str | None = None
    pool: str | None = None
    device: str | None = None


class TaintRuleSpec(Value, frozen=True):
    taint: Taint
    device_selector: TaintSelector | None = None


class DeviceTaintRule(KubernetesObject, frozen=True, kw_only=True):
    KIND = "DeviceTaintRule"
    API_VERSION = "resource.k8s.io/v1beta2"

    spec: TaintRuleSpec
