"""What makes an object unusable. Merely passing an API limit does not: lint reports that."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from operator import attrgetter

from msgspec.structs import astuple

from allocator.model.claims import (
    ClaimSpec,
    DeviceClass,
    DeviceConfig,
    DeviceRequest,
    ExactRequest,
    ResourceClaimTemplate,
)
from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject
from allocator.model.names import near_miss
from allocator.model.nodes import Node
from allocator.model.pods import PodSpec, Resources
from allocator.model.quantity import Quantity
from allocator.model.selectors import Taint, Toleration
from allocator.model.slices import Attribute, Device, DeviceTaintRule
from allocator.model.workloads import Workload
from allocator.readers.documents import check_depth

EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute", "None")


def check_object(item: KubernetesObject) -> None:
    """Pods, claims and slices are left out: each distinct spec and list of devices is checked as it is decoded."""
    if isinstance(item, ResourceClaimTemplate):
        check_claim_spec(item.spec.spec, "spec.spec")
    elif isinstance(item, Workload):
        check_pod_spec(item.spec.template.spec, "spec.template.spec")
    elif isinstance(item, DeviceClass):
        check_config(item.spec.config)
    elif isinstance(item, Node):
        check_effects(item.spec.taints, "spec.taints")
    elif isinstance(item, DeviceTaintRule):
        check_word(item.spec.taint.effect, EFFECTS, "spec.taint.effect")


def check_word(word: str, known: Sequence[str], field: str) -> None:
    """A value that resembles no known one may come from a later Kubernetes."""
    if word and word not in known and (meant := near_miss(word, known)):
        raise InputError(f"unknown value; did you mean {meant}?", field=field)


def check_effects(entries: Iterable[Taint | Toleration], field: str) -> None:
    for index, entry in enumerate(entries):
        check_word(entry.effect, EFFECTS, f"{field}[{index}].effect")


def _has_one_value(attribute: Attribute) -> bool:
    values = astuple(attribute)
    return values.count(None) == len(values) - 1


def check_devices(devices: Sequence[Device]) -> None:
    for field in ("node_allocatable_resource_mappings", "node_allocatable_resources"):
        for untyped in filter(None, map(attrgetter(field), devices)):
            check_depth(untyped)
    if any(map(attrgetter("taints"), devices)):
        for index, device in enumerate(devices):
            check_effects(device.taints, f"spec.devices[{index}].taints")
    distinct = set(chain.from_iterable(map(dict.values, map(attrgetter("attributes"), devices))))
    if all(map(_has_one_value, distinct)) and all(map(attrgetter("name"), devices)):
        return
    for index, device in enumerate(devices):
        if not device.name:
            raise InputError("a device needs a name", field=f"spec.devices[{index}].name")
        for name, attribute in device.attributes.items():
            if not _has_one_value(attribute):
                problem = "an attribute needs exactly one of int, bool, string, version or a list of those"
                raise InputError(problem, field=f"spec.devices[{index}].attributes[{name[:100]}]")


def check_amounts(amounts: Mapping[str, Quantity], field: str) -> None:
    for name, amount in amounts.items():
        if amount.nanos < 0:
            raise InputError("an amount cannot be negative", field=f"{field}[{name[:100]}]")


def check_config(entries: Iterable[DeviceConfig]) -> None:
    for entry in entries:
        if entry.opaque:
            check_depth(entry.opaque.parameters)


def check_claim_spec(spec: ClaimSpec, field: str) -> None:
    for index, request in enumerate(spec.devices.requests):
        _check_request(request, f"{field}.devices.requests[{index}]")
    check_config(spec.devices.config)


def _check_request(request: DeviceRequest, field: str) -> None:
    if not request.name:
        raise InputError("a request needs a name", field=f"{field}.name")
    if request.exactly and request.first_available:
        raise InputError("a request cannot have both exactly and firstAvailable", field=field)
    if request.exactly:
        _check_exact(request.exactly, f"{field}.exactly")
    elif not request.first_available:
        raise InputError("a request needs exactly or firstAvailable", field=field)
    for index, alternative in enumerate(request.first_available):
        if not alternative.name:
            raise InputError("an alternative needs a name", field=f"{field}.firstAvailable[{index}].name")
        _check_exact(alternative, f"{field}.firstAvailable[{index}]")


def _check_exact(request: ExactRequest, field: str) -> None:
    if request.count < (1 if request.allocation_mode == "ExactCount" else 0):
        raise InputError("the count must be at least 1", field=f"{field}.count")
    check_effects(request.tolerations, f"{field}.tolerations")
    if request.capacity:
        check_amounts(request.capacity.requests, f"{field}.capacity.requests")


def check_pod_spec(spec: PodSpec, field: str) -> None:
    for name, containers in (("containers", spec.containers), ("initContainers", spec.init_containers)):
        for index, container in enumerate(containers):
            _check_resources(container.resources, f"{field}.{name}[{index}].resources")
            check_word(container.restart_policy, ("Always",), f"{field}.{name}[{index}].restartPolicy")
            for place, port in enumerate(container.ports):
                check_word(port.protocol, ("TCP", "UDP", "SCTP"), f"{field}.{name}[{index}].ports[{place}].protocol")
    check_effects(spec.tolerations, f"{field}.tolerations")
    if spec.resources:
        _check_resources(spec.resources, f"{field}.resources")
    check_amounts(spec.overhead, f"{field}.overhead")
    for index, claim in enumerate(spec.resource_claims):
        if bool(claim.resource_claim_name) == bool(claim.resource_claim_template_name):
            problem = "exactly one of resourceClaimName and resourceClaimTemplateName is needed"
            raise InputError(problem, field=f"{field}.resourceClaims[{index}]")


def _check_resources(resources: Resources, field: str) -> None:
    check_amounts(resources.requests, f"{field}.requests")
    check_amounts(resources.limits, f"{field}.limits")
