"""What workloads ask for: device classes, claims, and the allocations that answer them."""

from typing import Any

from msgspec import field

from allocator.model.base import Value
from allocator.model.meta import KubernetesObject
from allocator.model.quantity import Quantity
from allocator.model.selectors import NodeSelector, Toleration
from allocator.model.slices import RESOURCE_API

MAX_RESULTS = 32  # Devices in one claim's allocation.
MAX_CONSUMERS = 256  # Pods that use one claim.
MAX_ALTERNATIVES = 8  # In one request.


class CelSelector(Value, frozen=True):
    expression: str


class DeviceSelector(Value, frozen=True):
    cel: CelSelector | None = None

    @property
    def expression(self) -> str:
        """Empty for a kind of selector that is not known."""
        return self.cel.expression if self.cel else ""


class OpaqueConfig(Value, frozen=True):
    driver: str
    parameters: Any = None


class DeviceConfig(Value, frozen=True):
    """In a class it names no requests; only in an allocation does it have a source."""

    source: str = ""
    requests: tuple[str, ...] = ()
    opaque: OpaqueConfig | None = None


class ClassSpec(Value, frozen=True):
    selectors: tuple[DeviceSelector, ...] = ()
    config: tuple[DeviceConfig, ...] = ()
    extended_resource_name: str = ""


class DeviceClass(KubernetesObject, frozen=True, kw_only=True):
    KIND = "DeviceClass"
    API_VERSION = RESOURCE_API

    spec: ClassSpec = ClassSpec()


class CapacityRequests(Value, frozen=True):
    requests: dict[str, Quantity] = {}


class ExactRequest(Value, frozen=True):
    """A request's `exactly`, or one of its `firstAvailable` alternatives, which has a name."""

    device_class_name: str
    name: str = ""
    selectors: tuple[DeviceSelector, ...] = ()
    allocation_mode: str = "ExactCount"
    stated_count: int | None = field(default=None, name="count")
    admin_access: bool | None = None
    tolerations: tuple[Toleration, ...] = ()
    capacity: CapacityRequests | None = None

    @property
    def count(self) -> int:
        return 1 if self.stated_count is None else self.stated_count


class DeviceRequest(Value, frozen=True):
    name: str
    exactly: ExactRequest | None = None
    first_available: tuple[ExactRequest, ...] = ()

    @property
    def alternatives(self) -> dict[str, ExactRequest]:
        """In order of preference, under the name that an allocation result gives each."""
        if self.exactly:
            return {self.name: self.exactly}
        return {f"{self.name}/{alternative.name}": alternative for alternative in self.first_available}


class DeviceConstraint(Value, frozen=True):
    requests: tuple[str, ...] = ()
    match_attribute: str = ""
    distinct_attribute: str = ""

    @property
    def attribute(self) -> str:
        return self.match_attribute or self.distinct_attribute

    def __str__(self) -> str:
        return f"{'matchAttribute' if self.match_attribute else 'distinctAttribute'} {self.attribute}"


class DeviceClaim(Value, frozen=True):
    requests: tuple[DeviceRequest, ...] = ()
    constraints: tuple[DeviceConstraint, ...] = ()
    config: tuple[DeviceConfig, ...] = ()


class ClaimSpec(Value, frozen=True):
    devices: DeviceClaim = DeviceClaim()


class DeviceResult(Value, frozen=True):
    request: str
    driver: str
    pool: str
    device: str
    admin_access: bool = False
    tolerations: tuple[Toleration, ...] = ()
    binding_conditions: tuple[str, ...] = ()
    binding_failure_conditions: tuple[str, ...] = ()
    share_id: str | None = field(default=None, name="shareID")
    consumed_capacity: dict[str, Quantity] = {}


class AllocatedDevices(Value, frozen=True):
    results: tuple[DeviceResult, ...] = field(default_factory=lambda: ())  # So that it is written even if empty.
    config: tuple[DeviceConfig, ...] = ()


class Allocation(Value, frozen=True):
    devices: AllocatedDevices = AllocatedDevices()
    node_selector: NodeSelector | None = None

    @property
    def only_node(self) -> str:
        """The node that it is tied to by name, if there is one."""
        terms = self.node_selector.node_selector_terms if self.node_selector else ()
        for requirement in terms[0].match_fields if len(terms) == 1 else ():
            if requirement.operator == "In" and len(requirement.values) == 1:
                return requirement.values[0]
        return ""


class Consumer(Value, frozen=True):
    name: str
    resource: str = "pods"
    uid: str = ""


class ClaimStatus(Value, frozen=True):
    allocation: Allocation | None = None
    reserved_for: tuple[Consumer, ...] = ()


class ResourceClaim(KubernetesObject, frozen=True, kw_only=True):
    KIND = "ResourceClaim"
    API_VERSION = RESOURCE_API
    NAMESPACED = True

    spec: ClaimSpec = ClaimSpec()
    status: ClaimStatus = ClaimStatus()


class TemplateSpec(Value, frozen=True):
    spec: ClaimSpec = ClaimSpec()


class ResourceClaimTemplate(KubernetesObject, frozen=True, kw_only=True):
    KIND = "ResourceClaimTemplate"
    API_VERSION = RESOURCE_API
    NAMESPACED = True

    spec: TemplateSpec
