"""The JSON of one object to its model, with equal parts decoded once and shared.

A thousand nodes publish the same CPU devices and a thousand pods ask for the same claim. Sharing saves the time and
memory of decoding them again, and lets the allocators cache by identity.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar, get_type_hints

import msgspec
from msgspec import Raw
from msgspec.structs import force_setattr, replace

from allocator.model.base import decode_hook, from_json, to_json
from allocator.model.claims import ClaimSpec, DeviceClass, ResourceClaim, ResourceClaimTemplate, TemplateSpec
from allocator.model.meta import KubernetesObject
from allocator.model.pods import Pod, PodSpec
from allocator.model.slices import Device, ResourceSlice, SliceSpec
from allocator.model.workloads import Workload
from allocator.readers.documents import convert, parse
from allocator.readers.kubernetes import checks
from allocator.readers.kubernetes.kinds import KINDS

T = TypeVar("T")
Struct = TypeVar("Struct", bound=msgspec.Struct)
Object = TypeVar("Object", bound=KubernetesObject)


@cache
def _decoder(kind: Any) -> Callable[[bytes | Raw], Any]:
    return msgspec.json.Decoder(kind, dec_hook=decode_hook).decode


@cache
def _deferring(model: type[msgspec.Struct], **kinds: type) -> Any:
    """A type with the same fields in the same order, in which those named have another type, such as raw JSON."""
    fields = [(name, kind, Raw(b"null")) if kind is Raw else (name, kind) for name, kind in kinds.items()]
    return msgspec.defstruct(model.__name__, fields, bases=(model,), frozen=True, kw_only=True)


class _Shared(dict[bytes, T], Generic[T]):
    """Values by their JSON, each made on first use."""

    def __init__(self, make: Callable[[bytes], T], absent: T | None = None) -> None:
        super().__init__({} if absent is None else {b"null": absent})
        self._make = make

    def __missing__(self, json: bytes) -> T:
        value = self[json] = self._make(json)
        return value


class ObjectDecoder:
    """Use one for all the objects of a cluster."""

    def __init__(self) -> None:
        self._devices = _Shared(self._decode_devices, ())
        self._counter_sets = _Shared(_decoder(get_type_hints(SliceSpec)["shared_counters"]), ())
        types = get_type_hints(Device)
        self._attributes: _Shared[Any] = _Shared(_decoder(types["attributes"]), {})
        self._capacity: _Shared[Any] = _Shared(_decoder(types["capacity"]), {})
        self._consumption: _Shared[Any] = _Shared(_decoder(types["consumes_counters"]), ())
        self._pod_specs = _Shared(self._decode_pod_spec)
        self._distinct_pod_specs: dict[bytes, PodSpec] = {}
        self._claim_specs = _Shared(_decode_claim_spec, ClaimSpec())

    def stored(self, kind: str, json: bytes | str) -> KubernetesObject:
        """An object from what `to_json` made of it, by its name in `KINDS`."""
        return self.decode(KINDS[kind], json.encode() if isinstance(json, str) else json)

    def decode(self, model: type[KubernetesObject], json: bytes | Raw) -> KubernetesObject:
        try:
            return self._decode(model, json)
        except msgspec.DecodeError:
            plain = parse(json)
        convert(plain, model)  # Nulls were the only fault, or this names the field.
        return self._decode(model, to_json(plain))

    def _decode(self, model: type[KubernetesObject], json: bytes | Raw) -> KubernetesObject:
        if model is ResourceSlice:
            return self._slice(json)
        if model is Pod:
            pod = _decoder(_deferring(Pod, spec=Raw))(json)
            return Pod(metadata=pod.metadata, spec=self._pod_specs[bytes(pod.spec)], status=pod.status)
        if model is ResourceClaim:
            claim = _decoder(_deferring(ResourceClaim, spec=Raw))(json)
            spec = self._claim_specs[bytes(claim.spec)]
            return ResourceClaim(metadata=claim.metadata, spec=spec, status=claim.status)
        item = from_json(json, model)
        if isinstance(item, ResourceClaimTemplate):
            checks.check_claim_spec(item.spec.spec, "spec.spec")
            return replace(item, spec=TemplateSpec(self._claim_specs[to_json(item.spec.spec)]))
        if isinstance(item, Workload):
            checks.check_pod_spec(item.spec.template.spec, "spec.template.spec")
            force_setattr(item.spec.template, "spec", self._pod_specs[to_json(item.spec.template.spec)])
        elif isinstance(item, DeviceClass):
            checks.check_config(item.spec.config)
        return item

    def _slice(self, json: bytes | Raw) -> ResourceSlice:
        item = _decoder(_deferring(ResourceSlice, spec=_deferring(SliceSpec, shared_counters=Raw, devices=Raw)))(json)
        fields = msgspec.structs.asdict(item.spec)
        fields["shared_counters"] = self._counter_sets[bytes(item.spec.shared_counters)]
        fields["devices"] = self._devices[bytes(item.spec.devices)]
        return ResourceSlice(metadata=item.metadata, spec=SliceSpec(**fields))

    def _decode_devices(self, json: bytes) -> tuple[Device, ...]:
        """GPUs differ from node to node only in their UUIDs, so their parts are shared too."""
        attributes, capacity, consumption = self._attributes, self._capacity, self._consumption
        kind = _deferring(Device, attributes=Raw, capacity=Raw, consumes_counters=Raw)
        devices = tuple(
            Device(
                **msgspec.structs.asdict(d)
                | {
                    "attributes": attributes[bytes(d.attributes)],
                    "capacity": capacity[bytes(d.capacity)],
                    "consumes_counters": consumption[bytes(d.consumes_counters)],
                }
            )
            for d in _decoder(list[kind])(json)
        )
        checks.check_devices(devices)
        return devices

    def _decode_pod_spec(self, json: bytes) -> PodSpec:
        spec = from_json(json, PodSpec)
        checks.check_pod_spec(spec, "spec")
        # The service account's volume has a random name, which would make every pod unlike its siblings.
        volumes = tuple(volume for volume in spec.volumes if not volume.name.startswith("kube-api-access-"))
        spec = replace(spec, volumes=volumes, scheduler_name=spec.scheduler_name or PodSpec().scheduler_name)
        return self._distinct_pod_specs.setdefault(to_json(spec), spec)


def _decode_claim_spec(json: bytes) -> ClaimSpec:
    spec = from_json(json, ClaimSpec)
    for request in spec.devices.requests:
        for alternative in request.alternatives.values():
            force_setattr(alternative, "allocation_mode", alternative.allocation_mode or "ExactCount")
    checks.check_claim_spec(spec, "spec")
    return spec
