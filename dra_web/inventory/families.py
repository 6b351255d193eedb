"""The pods that workloads lack, worked out again for only those workloads that a change bears on."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject
from allocator.model.pods import Pod
from allocator.model.workloads import ReplicaSet
from allocator.readers import assemble
from allocator.readers.kubernetes.replicas import controller_of
from allocator.readers.limits import MAX_REPLICAS
from dra_web.database import chunks
from dra_web.inventory.columns import POD_SOURCES, WORKLOAD_KINDS, family_of, stem
from dra_web.inventory.loading import decode
from dra_web.inventory.models import Cluster, StoredObject, VersionedQuerySet

Identity = tuple[str, str]  # Kind and key.
Rows = VersionedQuerySet[StoredObject]


class PodChanges(NamedTuple):
    pods: dict[str, Pod]  # To write, in order: those given, and those that workloads lack.
    derived: set[str]  # The keys of the latter.
    derived_before: set[str]


def _related_keys(items: Iterable[KubernetesObject]) -> set[str]:
    """The families, and the keys of workloads, whose missing pods may depend on these objects."""
    keys: set[str] = set()
    for item in items:
        if family := family_of(item):
            keys.add(family)
        if isinstance(item, Pod):  # It counts for its owner, and may have a name that a derived pod would get.
            keys |= {stem(item.key), stem(stem(item.key))}
            if owner := controller_of(item):
                keys.add(owner[1])
        else:
            keys.add(item.key)
            if isinstance(item, ReplicaSet):
                keys.add(stem(item.key))
    return keys


def _among(rows: Rows, field: str, values: Collection[str]) -> Iterator[Rows]:
    storable = [value for value in values if "\0" not in value]  # The writer refuses the others, and says why.
    return (rows.filter(**{f"{field}__in": some}) for some in chunks(storable))


def _related_workloads(rows: Rows, changed: list[KubernetesObject]) -> tuple[list[KubernetesObject], set[str]]:
    """The workloads that these objects bear on, directly or through each other, and the keys of all their families."""
    workloads, keys = rows.filter(kind__in=WORKLOAD_KINDS), _related_keys(changed)
    while True:
        found = list(decode(*_among(workloads, "family", keys), *_among(workloads, "key", keys)))
        more = _related_keys(found)
        if more <= keys:
            return found, keys
        keys |= more


def _stored_versions(rows: Rows, identities: set[Identity]) -> Iterator[KubernetesObject]:
    for kind in POD_SOURCES:
        keys = [key for of_kind, key in identities if of_kind == kind]
        yield from decode(*_among(rows.filter(kind=kind), "key", keys))


def pod_changes(cluster: Cluster, given: list[KubernetesObject], gone: set[Identity]) -> PodChanges:
    """Takes the pods and workloads that an import adds or replaces, and those that it deletes."""
    given_pods = {item.key: item for item in given if isinstance(item, Pod)}
    if len(given_pods) == len(given) and not cluster.counts.keys() & WORKLOAD_KINDS:
        return PodChanges(given_pods, set(), set())
    rows = StoredObject.objects.current(cluster).order_by()
    pod_rows = rows.filter(kind=Pod.KIND)
    replaced = _stored_versions(rows, gone | {(item.KIND, item.key) for item in given})
    workloads, families = _related_workloads(rows, [*given, *replaced])
    members = list(_among(pod_rows, "family", families))
    derived_before = {key for query in members for key in query.filter(derived=True).values_list("key", flat=True)}
    stored = [*decode(*(query.filter(derived=False) for query in members)), *workloads]
    stored = [item for item in stored if (item.KIND, item.key) not in gone]
    while True:  # Until no name that was made up is that of a pod outside these families.
        pods = assemble([*stored, *given]).pods
        derived = pods.keys() - given_pods.keys() - {item.key for item in stored if isinstance(item, Pod)}
        new_keys = [key for key in derived - derived_before if (Pod.KIND, key) not in gone]
        namesakes = list(decode(*_among(pod_rows, "key", new_keys)))
        if not namesakes:
            break
        stored = namesakes + stored
    _check_replicas(cluster, rows, len(derived) - len(derived_before), given)
    written = {key: pod for key, pod in pods.items() if key in derived or key in given_pods}
    return PodChanges(written, derived, derived_before)


def _check_replicas(cluster: Cluster, rows: Rows, more: int, given: list[KubernetesObject]) -> None:
    """`assemble` saw only some of the workloads."""
    might_exceed = more > 0 and cluster.counts.get(Pod.KIND, 0) + more > MAX_REPLICAS
    if might_exceed and rows.filter(kind=Pod.KIND, derived=True).count() + more > MAX_REPLICAS:
        culprit = next(((item.KIND, item.key) for item in given if not isinstance(item, Pod)), None)
        problem = f"workloads ask for more than the limit of {MAX_REPLICAS:,} pods"
        raise InputError(problem, subject=" ".join(culprit or ()), culprit=culprit)
