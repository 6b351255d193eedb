"""The pods that workloads lack, worked out again for only those workloads that a change bears on."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject
from allocator.model.pods import Pod
from allocator.model.workloads import ReplicaSet
from allocator.readers import assemble
from allocator.readers.kubernetes.replicas import Identity, controller_of
from allocator.readers.limits import MAX_REPLICAS
from dra_web.database import chunks
from dra_web.inventory.columns import POD_SOURCES, WORKLOAD_KINDS, family_of, stem
from dra_web.inventory.loading import decode
from dra_web.inventory.models import Cluster, StoredObject, VersionedQuerySet

Rows = VersionedQuerySet[StoredObject]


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


def derived_in_snapshot(objects: Iterable[KubernetesObject]) -> dict[str, Pod]:
    """The pods that the workloads of a whole cluster lack, by key."""
    sources = [item for item in objects if item.KIND in POD_SOURCES]
    if all(isinstance(item, Pod) for item in sources):
        return {}
    return _lacking(sources)


def _lacking(sources: list[KubernetesObject]) -> dict[str, Pod]:
    given = {item.key for item in sources if isinstance(item, Pod)}
    return {key: pod for key, pod in assemble(sources).pods.items() if key not in given}


def derived_after_changes(
    cluster: Cluster, objects: Iterable[KubernetesObject], deleted: Iterable[Identity]
) -> tuple[dict[str, Pod], set[str]]:
    """The pods that the workloads which these changes bear on now lack, and the keys of those they lacked before."""
    given = [item for item in objects if item.KIND in POD_SOURCES]
    gone = {(kind, key) for kind, key in deleted if kind in POD_SOURCES}
    has_workloads = cluster.counts.keys() & WORKLOAD_KINDS or not all(isinstance(item, Pod) for item in given)
    if not (has_workloads and (given or gone)):
        return {}, set()
    rows = StoredObject.objects.current(cluster).order_by()
    pod_rows = rows.filter(kind=Pod.KIND)
    replaced = _stored_versions(rows, gone | {(item.KIND, item.key) for item in given})
    workloads, families = _related_workloads(rows, [*given, *replaced])
    members = list(_among(pod_rows, "family", families))
    derived_before = {key for query in members for key in query.filter(derived=True).values_list("key", flat=True)}
    stored = [*decode(*(query.filter(derived=False) for query in members)), *workloads]
    stored = [item for item in stored if (item.KIND, item.key) not in gone]
    while True:  # Until no name that was made up is that of a pod outside these families.
        derived = _lacking([*stored, *given])
        new_keys = [key for key in derived.keys() - derived_before if (Pod.KIND, key) not in gone]
        namesakes = list(decode(*_among(pod_rows, "key", new_keys)))
        if not namesakes:
            break
        stored = namesakes + stored
    _check_replicas(cluster, rows, len(derived) - len(derived_before), given)
    return derived, derived_before


def with_derived(objects: Sequence[KubernetesObject], derived: Iterable[Pod]) -> Iterator[KubernetesObject]:
    """Each workload is followed by its derived pods. Those of workloads that are not among the objects come first."""
    by_workload: dict[Identity | None, list[Pod]] = {}
    for pod in derived:
        by_workload.setdefault(controller_of(pod), []).append(pod)
    given = {(item.KIND, item.key) for item in objects if item.KIND in WORKLOAD_KINDS}
    yield from (pod for workload, pods in by_workload.items() if workload not in given for pod in pods)
    for item in objects:
        yield item
        if item.KIND in WORKLOAD_KINDS:
            yield from by_workload.pop((item.KIND, item.key), ())


def _check_replicas(cluster: Cluster, rows: Rows, more: int, given: list[KubernetesObject]) -> None:
    """`assemble` saw only some of the workloads."""
    might_exceed = more > 0 and cluster.counts.get(Pod.KIND, 0) + more > MAX_REPLICAS
    if might_exceed and rows.filter(kind=Pod.KIND, derived=True).count() + more > MAX_REPLICAS:
        culprit = next(((item.KIND, item.key) for item in given if not isinstance(item, Pod)), None)
        problem = f"workloads ask for more than the limit of {MAX_REPLICAS:,} pods"
        raise InputError(problem, subject=" ".join(culprit or ()), culprit=culprit)
