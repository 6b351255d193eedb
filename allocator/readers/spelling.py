"""Fields that are misspelled or at the wrong level, which typed decoding would drop without a word.

A field that resembles none is no fault, since it may belong to a later Kubernetes.
"""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import cache, lru_cache
from types import GenericAlias, UnionType
from typing import Any, NamedTuple, get_args, get_origin

import msgspec
from msgspec import Raw

from allocator.model import claims, meta, nodes, pods, slices, workloads
from allocator.model.errors import InputError
from allocator.model.kubelet import KubeletSettings

# The API's fields that the models leave out. Of kubelet's many, only those that resemble one that is read.
_UNREAD: dict[type, str] = {
    meta.KubernetesObject: "apiVersion kind status",
    meta.Metadata: "deletionGracePeriodSeconds finalizers generation managedFields resourceVersion selfLink",
    claims.Allocation: "allocationTimestamp",
    claims.ClaimStatus: "devices",
    claims.Consumer: "apiGroup",
    claims.TemplateSpec: "metadata",
    nodes.NodeSpec: "configSource externalID podCIDR podCIDRs providerID",
    nodes.NodeStatus: """addresses config daemonEndpoints declaredFeatures features phase runtimeHandlers
        volumesAttached volumesInUse""",
    nodes.PriorityClass: "description preemptionPolicy",
    pods.Container: """args command env envFrom imagePullPolicy lifecycle livenessProbe readinessProbe resizePolicy
        restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath
        terminationMessagePolicy tty volumeDevices volumeMounts workingDir""",
    pods.PodSpec: """activeDeadlineSeconds automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
        ephemeralContainers hostAliases hostIPC hostPID hostUsers hostname hostnameOverride imagePullSecrets os
        readinessGates restartPolicy securityContext serviceAccount serviceAccountName setHostnameAsFQDN
        shareProcessNamespace subdomain terminationGracePeriodSeconds""",
    pods.Port: "name",
    pods.Resources: "claims",
    workloads.JobSpec: """activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode managedBy
        manualSelector maxFailedIndexes podFailurePolicy podReplacementPolicy selector successPolicy
        ttlSecondsAfterFinished""",
    workloads.ReplicatedSpec: "minReadySeconds paused progressDeadlineSeconds revisionHistoryLimit selector strategy",
    workloads.StatefulSetSpec: "persistentVolumeClaimRetentionPolicy podManagementPolicy serviceName updateStrategy",
    KubeletSettings: "evictionSoft kubeReservedCgroup memoryReservationPolicy qosReserved systemReservedCgroup",
}
# Programs write these, or little of them is read.
_UNCHECKED = (
    *(meta.OwnerReference, nodes.Condition, nodes.Image, nodes.NodeInfo),
    *(pods.PodStatus, pods.Volume, workloads.JobStatus, workloads.VolumeTemplate),
)
_CHECKED_OBJECTS = (
    *(nodes.Node, nodes.PriorityClass, pods.Pod, *get_args(workloads.Workload)),
    *(claims.DeviceClass, claims.ResourceClaim, claims.ResourceClaimTemplate),
    *(slices.ResourceSlice, slices.DeviceTaintRule),
)
_OF_ANOTHER_VERSION: dict[tuple[type, str], str] = {
    (slices.Device, "basic"): "only v1beta1 has this field; move what it holds up one level"
}
_LIKENESS = 0.8
_LONGEST_NAME = 100
_MOST_UNKNOWN = 300  # In one mapping. Each is compared with every known name.


class _Part(NamedTuple):
    """A field that holds models: one, a list of them or a mapping to them."""

    model: type
    container: type | None


def _part(hint: Any) -> _Part | None:
    origin = get_origin(hint)
    inner = get_args(hint)[origin is dict] if origin in (UnionType, tuple, list, dict) else hint
    if get_origin(inner) or not (isinstance(inner, type) and issubclass(inner, msgspec.Struct)):
        return None
    if issubclass(inner, _UNCHECKED) or (
        issubclass(inner, meta.KubernetesObject) and not issubclass(inner, _CHECKED_OBJECTS)
    ):
        return None
    return _Part(inner, dict if origin is dict else list if origin in (tuple, list) else None)


@cache
def _fields(model: type[msgspec.Struct]) -> dict[str, _Part | None]:
    return {field.encode_name: _part(field.type) for field in msgspec.structs.fields(model)}


@cache
def _unread(model: type) -> frozenset[str]:
    return frozenset(name for base in model.__mro__ for name in _UNREAD.get(base, "").split())


def outline(hint: Any) -> Any:
    """A type that decodes, quickly, just the JSON that has no unknown field; None if any JSON will do."""
    return _outline(part) if (part := _part(hint)) else None


@cache
def _outline(part: _Part) -> Any:
    if part.container:
        one = _outline(_Part(part.model, None))
        return GenericAlias(part.container, (str, one) if part.container is dict else one)
    parts = dict.fromkeys(_unread(part.model)) | _fields(part.model)
    fields = [(name, _outline(inner) if inner else Raw, None) for name, inner in parts.items()]
    return msgspec.defstruct(part.model.__name__, fields, forbid_unknown_fields=True, gc=False)


def drop_unknown_fields(plain: object, model: type) -> list[str]:
    """Returns their paths. Raises InputError for one that is a slip."""
    return list(_drop(plain, part, None, "")) if (part := _part(model)) else []


def _drop(plain: Any, part: _Part, outer: type | None, path: str) -> Iterator[str]:
    if type(plain) is not (part.container or dict):
        return  # Typed decoding reports that.
    if part.container:
        for key, entry in plain.items() if isinstance(plain, dict) else enumerate(plain):
            yield from _drop(entry, _Part(part.model, None), outer, f"{path}[{str(key)[:_LONGEST_NAME]}]")
        return
    fields, unread = _fields(part.model), _unread(part.model)
    for place, name in enumerate([name for name in plain if name not in fields and name not in unread]):
        del plain[name]
        if place < _MOST_UNKNOWN:
            field = f"{path}.{name[:_LONGEST_NAME]}".lstrip(".")
            meant = _meant(name[:_LONGEST_NAME], part.model)
            if problem := _misplaced(name, part.model, outer) or _misspelled(meant, fields, plain):
                raise InputError(problem, field=field)
            if meant not in unread:
                yield field
    for name, inner in fields.items():
        if inner and name in plain:
            yield from _drop(plain[name], inner, part.model, f"{path}.{name}")


def _misspelled(meant: str, read: Collection[str], given: Collection[str]) -> str:
    return f"there is no such field; did you mean {meant}?" if meant in read and meant not in given else ""


def _misplaced(name: str, model: type, outer: type | None) -> str:
    if outer and name in _fields(outer):
        return "there is no such field here; it belongs one level up"
    for field, part in _fields(model).items():
        if part and name in _fields(part.model):
            return f"there is no such field here; it belongs under {field}"
    return _OF_ANOTHER_VERSION.get((model, name), "")


@lru_cache(maxsize=1024)
def _meant(name: str, model: type) -> str:
    return resembled(name, [*_fields(model), *sorted(_unread(model))])


def resembled(word: str, known: Collection[str]) -> str:
    """The known word that this one is likely a slip for, if any."""
    by_letters, letters = {each.lower(): each for each in known}, "".join(filter(str.isalnum, word.lower()))
    swapped = (each for each in by_letters if sorted(each) == sorted(letters))
    return by_letters.get(next(swapped, "") or next(iter(get_close_matches(letters, by_letters, 1, _LIKENESS)), ""), "")
