"""Fields that are misspelled or at the wrong level, which typed decoding would drop without a word.

A field that resembles none is no fault, since it may belong to a later Kubernetes.
"""

from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from types import GenericAlias, UnionType
from typing import Any, NamedTuple, get_args, get_origin

import msgspec
from msgspec import Raw

from allocator.model import claims, kubelet, meta, nodes, pods, selectors, slices, workloads
from allocator.model.errors import InputError
from allocator.model.names import near_miss

# The API's fields that the models leave out. Of kubelet's many, only those that resemble one that is read.
_UNREAD: dict[type, str] = {
    meta.KubernetesObject: "apiVersion kind status",
    meta.Metadata: "deletionGracePeriodSeconds finalizers generation managedFields resourceVersion selfLink",
    claims.Allocation: "allocationTimestamp",
    claims.ClaimStatus: "devices",
    claims.Consumer: "apiGroup",
    claims.TemplateSpec: "metadata",
    nodes.Namespace: "spec",
    nodes.QuotaSpec: "scopeSelector scopes",
    nodes.NodeSpec: "configSource externalID podCIDR podCIDRs podPreemptionPolicy providerID",
    nodes.NodeStatus: """addresses config daemonEndpoints declaredFeatures features phase runtimeHandlers
        volumesAttached volumesInUse""",
    nodes.PriorityClass: "description preemptionPolicy",
    pods.Container: """args command env envFrom imagePullPolicy lifecycle livenessProbe readinessProbe resizePolicy
        restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath
        terminationMessagePolicy tty volumeDevices volumeMounts workingDir""",
    pods.PodSpec: """activeDeadlineSeconds automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks
        ephemeralContainers evictionResponders hostAliases hostIPC hostPID hostUsers hostname hostnameOverride
        imagePullSecrets os readinessGates restartPolicy securityContext serviceAccount serviceAccountName
        setHostnameAsFQDN shareProcessNamespace subdomain terminationGracePeriodSeconds""",
    pods.Port: "name",
    pods.Resources: "claims",
    workloads.JobSpec: """activeDeadlineSeconds backoffLimit backoffLimitPerIndex completionMode managedBy
        manualSelector maxFailedIndexes podFailurePolicy podReplacementPolicy selector successPolicy
        ttlSecondsAfterFinished""",
    workloads.ReplicatedSpec: "minReadySeconds paused progressDeadlineSeconds revisionHistoryLimit selector strategy",
    workloads.StatefulSetSpec: "persistentVolumeClaimRetentionPolicy podManagementPolicy serviceName updateStrategy",
    kubelet.KubeletSettings: "evictionSoft kubeReservedCgroup memoryReservationPolicy qosReserved systemReservedCgroup",
}
# Programs write these, or little of them is read.
_UNCHECKED = (
    *(meta.OwnerReference, nodes.Condition, nodes.Image, nodes.NodeInfo),
    *(pods.Named, pods.PodStatus, pods.Present, pods.Volume, workloads.JobStatus, workloads.VolumeTemplate),
)
# For the models of other modules the API's fields are not listed, so only a very close name counts as a slip.
_FULLY_LISTED = {module.__name__ for module in (claims, kubelet, meta, nodes, pods, selectors, slices, workloads)}
_OF_ANOTHER_VERSION: dict[tuple[type, str], str] = {
    (slices.Device, "basic"): "only v1beta1 has this field; move what it holds up one level"
}
_CLOSE, _VERY_CLOSE = 0.8, 0.9
_LONGEST_NAME = 100
_MOST_UNKNOWN = 300  # In one mapping. Each is compared with every known name.


class _Part(NamedTuple):
    """A field that holds models: one, a list of them or a mapping to them."""

    model: type
    container: type | None


def _part(hint: Any) -> _Part | None:
    origin = get_origin(hint)
    inner = hint
    if origin in (UnionType, tuple, list, dict):
        inner = get_args(hint)[1 if origin is dict else 0]
    if get_origin(inner) or not (isinstance(inner, type) and issubclass(inner, msgspec.Struct)):
        return None
    if issubclass(inner, _UNCHECKED):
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


def _drop(plain: object, part: _Part, outer: type | None, path: str) -> Iterator[str]:
    """What has another shape is left for typed decoding to report."""
    one = _Part(part.model, None)
    if isinstance(plain, list) and part.container is list:
        for index, entry in enumerate(plain):
            yield from _drop(entry, one, outer, f"{path}[{index}]")
    elif isinstance(plain, dict) and part.container is dict:
        for key, entry in plain.items():
            yield from _drop(entry, one, outer, f"{path}[{key[:_LONGEST_NAME]}]")
    elif isinstance(plain, dict) and part.container is None:
        yield from _drop_own(plain, part.model, outer, path)
        for name, inner in _fields(part.model).items():
            if inner and name in plain:
                yield from _drop(plain[name], inner, part.model, f"{path}.{name}")


def _drop_own(plain: dict[str, object], model: type, outer: type | None, path: str) -> Iterator[str]:
    fields, unread, is_listed = _fields(model), _unread(model), model.__module__ in _FULLY_LISTED
    unknown = [name for name in plain if name not in fields and name not in unread]
    for name in unknown[:_MOST_UNKNOWN]:
        field, meant = f"{path}.{name[:_LONGEST_NAME]}".lstrip("."), _meant(name[:_LONGEST_NAME], model)
        if problem := (is_listed and _misplaced(name, model, outer)) or _misspelled(meant, fields, plain):
            raise InputError(problem, field=field)
        if is_listed and meant not in unread:
            yield field
    for name in unknown:
        del plain[name]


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
    likeness = _CLOSE if model.__module__ in _FULLY_LISTED else _VERY_CLOSE
    return near_miss(name, [*_fields(model), *sorted(_unread(model))], likeness=likeness) or ""
