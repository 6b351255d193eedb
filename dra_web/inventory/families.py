"""The pods that workloads lack, worked out again for only those workloads that a change bears on."""

from collections.abc import Collection, Iterable, Iterator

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


def _ties(items: Iterable[KubernetesObject]) -> set[str]:
    """The families, and the keys of workloads, whose missing pods may depend on these objects."""
    ties: set[str | None] = set()
    for item in items:
        ties.add(family_of(item))
        if isinstance(item, Pod):  # It has an owner, and may have taken a name.
            ties |= {(controller_of(item) or (None, None))[1], stem(item.key), stem(stem(item.key))}
        else:
            ties |= {item.key, stem(item.key) if isinstance(item, ReplicaSet) else None}
    return {tie for tie in ties if tie}


def _among(rows: Rows, field: str, values: Collection[str]) -> Iterator[Rows]:
    storable = [value for value in values if "\0" not in value]  # The writer refuses the others, and says why.
    return (rows.filter(**{f"{field}__in": some}) for some in chunks(storable))


def _related_workloads(workloads: Rows, ties: set[str]) -> list[KubernetesObject]:
    """`ties` grows to take in theirs."""
    while True:
        found = list(decode(*_among(workloads, "family", ties), *_among(workloads, "key", ties)))
        if (more := _ties(found)) <= ties:
            return found
        ties |= more


def missing_pods(
    cluster: Cluster, given: list[KubernetesObject], gone: set[Identity]
) -> tuple[dict[str, Pod], set[str], set[str]]:
    """The pods to write in order, the keys of the derived ones among them, and those of the derived ones before."""
    rows = StoredObject.objects.current(cluster).order_by()
    pods = {item.key: item for item in given if isinstance(item, Pod)}
    if len(pods) == len(given) and not cluster.counts.keys() & WORKLOAD_KINDS:
        return pods, set(), set()
    changing = gone | {(item.KIND, item.key) for item in given}
    replaced = [
        query
        for kind in POD_SOURCES
        for query in _among(rows.filter(kind=kind), "key", [key for of_kind, key in changing if of_kind == kind])
    ]
    ties = _ties([*given, *decode(*replaced)])
    workloads = _related_workloads(rows.filter(kind__in=WORKLOAD_KINDS), ties)
    kin = list(_among(rows.filter(kind=Pod.KIND), "family", ties))
    before = {key for query in kin for key in query.filter(derived=True).values_list("key", flat=True)}
    stored = [*decode(*(query.filter(derived=False) for query in kin)), *workloads]
    stored = [item for item in stored if (item.KIND, item.key) not in gone]
    while True:  # Until no name that was made up is that of a pod outside these families.
        every = assemble([*stored, *given]).pods
        derived = every.keys() - pods.keys() - {item.key for item in stored if isinstance(item, Pod)}
        unknown = [key for key in derived - before if (Pod.KIND, key) not in gone]
        if not (namesakes := list(decode(*_among(rows.filter(kind=Pod.KIND), "key", unknown)))):
            break
        stored[:0] = namesakes
    _check_replicas(cluster, rows, len(derived) - len(before), given)
    return {key: pod for key, pod in every.items() if key in derived or key in pods}, derived, before


def _check_replicas(cluster: Cluster, rows: Rows, more: int, given: list[KubernetesObject]) -> None:
    """`assemble` saw only some of the workloads."""
    might_exceed = more > 0 and cluster.counts.get(Pod.KIND, 0) + more > MAX_REPLICAS
    if might_exceed and rows.filter(kind=Pod.KIND, derived=True).count() + more > MAX_REPLICAS:
        culprit = next(((item.KIND, item.key) for item in given if not isinstance(item, Pod)), None)
        problem = f"workloads ask for more than the limit of {MAX_REPLICAS:,} pods"
        raise InputError(problem, subject=" ".join(culprit or ()), culprit=culprit)
