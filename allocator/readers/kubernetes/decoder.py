"""The JSON of one object to its model, with equal parts decoded once and shared.

A thousand nodes publish the same CPU devices and a thousand pods ask for the same claim. Sharing saves the time and
memory of decoding them again, and lets the allocators cache by identity.
"""

from collections.abc import Callable
from functools import cache
from hashlib import sha256
from types import GenericAlias
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Raw
from msgspec.structs import asdict, force_setattr, replace

from allocator.model.base import decode_hook, to_json
from allocator.model.claims import ClaimSpec, ResourceClaim, ResourceClaimTemplate, TemplateSpec
from allocator.model.meta import UNKNOWN_FIELDS, KubernetesObject
from allocator.model.pods import Pod, PodSpec
from allocator.model.slices import (
    Attribute,
    Capacity,
    CounterConsumption,
    CounterSet,
    Device,
    ResourceSlice,
    SliceSpec,
)
from allocator.model.workloads import Workload
from allocator.readers.documents import convert, parse
from allocator.readers.kubernetes import checks
from allocator.readers.kubernetes.kinds import KINDS
from allocator.readers.spelling import drop_unknown_fields, outline

T = TypeVar("T")
_ABSENT = b"null"
_MOST_NOTED = 3


@cache
def _decoder(kind: Any) -> Callable[[bytes | Raw], Any]:
    return msgspec.json.Decoder(kind, dec_hook=decode_hook).decode


@cache
def _strict_decoder(kind: Any) -> Callable[[bytes | Raw], Any]:
    """One that also fails on an unknown field."""
    if (known := outline(kind)) is None:
        return _decoder(kind)
    check, decode = _decoder(known), _decoder(kind)

    def checked(json: bytes | Raw) -> Any:
        check(json)
        return decode(json)

    return checked


def _deferring(model: type[msgspec.Struct], *raw_fields: str, **kinds: type) -> Any:
    """The model with some fields left as raw JSON and others of another type."""
    fields: list[Any] = [*((name, Raw, Raw(_ABSENT)) for name in raw_fields), *kinds.items()]
    return msgspec.defstruct(model.__name__, fields, bases=(model,), frozen=True, kw_only=True)


_RawPod = _deferring(Pod, "spec")
_RawClaim = _deferring(ResourceClaim, "spec")
_RawSlice = _deferring(ResourceSlice, spec=_deferring(SliceSpec, "shared_counters", "devices"))
_RawDevice = _deferring(Device, "attributes", "capacity", "consumes_counters")


class _Shared(dict[bytes, T], Generic[T]):
    """Values by their JSON, each made on first use."""

    def __init__(self, make: Callable[[bytes], T], absent: T | None = None) -> None:
        super().__init__({} if absent is None else {_ABSENT: absent})
        self._make = make

    def __missing__(self, json: bytes) -> T:
        value = self[json] = self._make(json)
        return value


def _noting(item: KubernetesObject, unknown: list[str]) -> KubernetesObject:
    annotations = item.metadata.annotations | {UNKNOWN_FIELDS: ", ".join(unknown[:_MOST_NOTED])}
    return replace(item, metadata=replace(item.metadata, annotations=annotations))


class ObjectDecoder:
    """Use one for all the objects of a cluster.

    Turn off `checks_spelling` for JSON that no person could edit, and `checks_values` for what was read before.
    """

    def __init__(self, *, checks_spelling: bool = True, checks_values: bool = True) -> None:
        self._checks_values = checks_values
        self._checks_spelling = checks_spelling
        self._decoder = _strict_decoder if checks_spelling else _decoder
        self._devices: dict[bytes, tuple[Device, ...]] = {sha256(_ABSENT).digest(): ()}
        self._counter_sets = _Shared(self._decoder(tuple[CounterSet, ...]), ())
        self._attributes: _Shared[dict[str, Attribute]] = _Shared(self._decode_attributes, {})
        self._distinct_attributes: dict[Attribute, Attribute] = {}
        self._capacity: _Shared[dict[str, Capacity]] = _Shared(self._decoder(dict[str, Capacity]), {})
        self._consumption = _Shared(self._decoder(tuple[CounterConsumption, ...]), ())
        self._pod_specs = _Shared(self._decode_pod_spec)
        self._distinct_pod_specs: dict[bytes, PodSpec] = {}
        self._claim_specs = _Shared(self._decode_claim_spec, ClaimSpec())
        self._distinct_claim_specs: dict[bytes, ClaimSpec] = {}

    def stored(self, kind: str, json: bytes | str) -> KubernetesObject:
        """An object from what `to_json` made of it, by its name in `KINDS`."""
        return self.decode(KINDS[kind], json.encode() if isinstance(json, str) else json)

    def decode(self, model: type[KubernetesObject], json: bytes | Raw) -> KubernetesObject:
        try:
            return self._decode(model, json)
        except msgspec.DecodeError:
            plain = parse(json)
        dropped = drop_unknown_fields(plain, model) if self._checks_spelling else []
        unknown = [path for path in dropped if path.startswith("spec.")]
        convert(plain, model)  # Those and nulls were the only faults, or this names the field.
        item = self._decode(model, to_json(plain))
        return _noting(item, unknown) if unknown else item

    def _decode(self, model: type[KubernetesObject], json: bytes | Raw) -> KubernetesObject:
        if model is ResourceSlice:
            return self._slice(json)
        if model is Pod:
            pod = self._decoder(_RawPod)(json)
            return Pod(metadata=pod.metadata, spec=self._pod_specs[bytes(pod.spec)], status=pod.status)
        if model is ResourceClaim:
            claim = self._decoder(_RawClaim)(json)
            spec = self._claim_specs[bytes(claim.spec)]
            return ResourceClaim(metadata=claim.metadata, spec=spec, status=claim.status)
        item: KubernetesObject = self._decoder(model)(json)
        if self._checks_values:
            checks.check_object(item)
        if isinstance(item, ResourceClaimTemplate):
            return replace(item, spec=TemplateSpec(self._claim_specs[to_json(item.spec.spec)]))
        if isinstance(item, Workload):
            force_setattr(item.spec.template, "spec", self._pod_specs[to_json(item.spec.template.spec)])
        return item

    def _slice(self, json: bytes | Raw) -> ResourceSlice:
        item = self._decoder(_RawSlice)(json)
        digest = sha256(item.spec.devices).digest()  # As keys, the lists themselves would be half of the dump.
        if digest not in self._devices:
            self._devices[digest] = self._decode_devices(bytes(item.spec.devices))
        fields = asdict(item.spec)
        fields["devices"] = self._devices[digest]
        fields["shared_counters"] = self._counter_sets[bytes(item.spec.shared_counters)]
        return ResourceSlice(metadata=item.metadata, spec=SliceSpec(**fields))

    def _decode_devices(self, json: bytes) -> tuple[Device, ...]:
        if b'"consumesCounters"' in json:
            devices = tuple(map(self._partition, self._decoder(GenericAlias(list, _RawDevice))(json)))
        else:
            devices = self._decoder(tuple[Device, ...])(json)
            for device in devices:
                self._share_values(device.attributes)
        if self._checks_values:
            checks.check_devices(devices)
        return devices

    def _decode_attributes(self, json: bytes) -> dict[str, Attribute]:
        attributes: dict[str, Attribute] = self._decoder(dict[str, Attribute])(json)
        self._share_values(attributes)
        return attributes

    def _share_values(self, attributes: dict[str, Attribute]) -> None:
        """Cards differ in an id or two, and agree on a dozen other attributes."""
        for name, value in attributes.items():
            attributes[name] = self._distinct_attributes.setdefault(value, value)

    def _partition(self, raw: Any) -> Device:
        """Partitions are many and large, and differ from one GPU to the next only in a UUID."""
        fields = asdict(raw)
        fields["attributes"] = self._attributes[bytes(raw.attributes)]
        fields["capacity"] = self._capacity[bytes(raw.capacity)]
        fields["consumes_counters"] = self._consumption[bytes(raw.consumes_counters)]
        return Device(**fields)

    def _decode_pod_spec(self, json: bytes) -> PodSpec:
        spec: PodSpec = self._decoder(PodSpec)(json)
        if self._checks_values:
            checks.check_pod_spec(spec, "spec")
        # The service account's volume has a random name, which would make every pod unlike its siblings.
        volumes = tuple(volume for volume in spec.volumes if not volume.name.startswith("kube-api-access-"))
        spec = replace(spec, volumes=volumes, scheduler_name=spec.scheduler_name or PodSpec().scheduler_name)
        return self._distinct_pod_specs.setdefault(to_json(spec), spec)

    def _decode_claim_spec(self, json: bytes) -> ClaimSpec:
        spec: ClaimSpec = self._decoder(ClaimSpec)(json)
        for request in spec.devices.requests:
            for alternative in request.alternatives.values():
                force_setattr(alternative, "allocation_mode", alternative.allocation_mode or "ExactCount")
        if self._checks_values:
            checks.check_claim_spec(spec, "spec")
        return self._distinct_claim_specs.setdefault(to_json(spec), spec)
