"""Kueue: a Job's pods, or pods that name a group, in the Topology of a ResourceFlavor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec
from msgspec import structs

from allocator.model import groups as marks
from allocator.model.base import Value, from_json
from allocator.model.cluster import Cluster
from allocator.model.group_kinds import ClusterQueue, KueueTopology, LocalQueue, Positive, ResourceFlavor
from allocator.model.groups import KUEUE, Group
from allocator.model.levels import ANYWHERE, HOSTNAME, Level, likely_levels
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.workloads import Job
from allocator.readers.groups.membership import beside, pods_by

_SOURCE = "Kueue"
_ASKS_FOR_A_LEVEL = (marks.KUEUE_REQUIRED, marks.KUEUE_PREFERRED, marks.KUEUE_SLICES)
_ASKS = (*_ASKS_FOR_A_LEVEL, marks.KUEUE_LAYERS, marks.KUEUE_ANYWHERE)
_POD_SET_GROUP = f"{KUEUE}podset-group-name"
_JOB_SET = "jobset.sigs.k8s.io/"
_MOST_LAYERS = 3
_QUOTAS = Notice("quota_not_modelled", "Kueue's quotas are not modelled: the group is placed as if it were admitted.")
_NO_TOPOLOGY = Notice(
    "topology_missing", "The input has no ResourceFlavor whose Topology has the level asked for, so node labels decide."
)


class _Layer(Value, frozen=True):
    topology: str
    size: Positive


def groups(cluster: Cluster, pods: Sequence[Pod]) -> Iterator[Group]:
    sites: dict[tuple[str, ...], _Site] = {}
    for key, members in pods_by(pods, lambda pod: _workload_key(cluster, pod)).items():
        pod_sets = list(pods_by(members, _pod_set).values())
        parts = tuple(
            _pod_set_group(f"{key}/{place}" if len(pod_sets) > 1 else key, each, _site(cluster, each[0], sites))
            for place, each in enumerate(pod_sets)
        )
        group = Group(key, _SOURCE, children=parts, min_children=len(parts)) if len(parts) > 1 else parts[0]
        total = _whole_number(members[0].metadata.annotations.get(f"{KUEUE}pod-group-total-count", ""))
        yield replace(group, min_pods=max(total, len(members)), notices=(_QUOTAS, *group.notices))


def _whole_number(text: str) -> int:
    return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else 0


def _job(cluster: Cluster, pod: Pod) -> Job | None:
    owners = (owner for owner in pod.metadata.owner_references if owner.kind == Job.KIND)
    return next((cluster.of(Job).get(f"{pod.namespace}/{owner.name}") for owner in owners), None)


def _queue(cluster: Cluster, pod: Pod) -> str:
    own = pod.metadata.labels.get(marks.KUEUE_QUEUE)
    return own or (_job(cluster, pod) or pod).metadata.labels.get(marks.KUEUE_QUEUE, "")


def _workload_key(cluster: Cluster, pod: Pod) -> str | None:
    """A Deployment's pods are each a workload of their own."""
    labels = pod.metadata.labels
    if not (marks.KUEUE_GROUP in labels or _queue(cluster, pod) or pod.metadata.annotations.keys() & _ASKS):
        return None
    owners = (each.name for each in pod.metadata.owner_references if each.kind not in ("ReplicaSet", "Deployment"))
    return beside(pod, labels.get(marks.KUEUE_GROUP) or labels.get(f"{_JOB_SET}jobset-name") or next(owners, pod.name))


def _pod_set(pod: Pod) -> tuple[str | None, ...]:
    annotations = pod.metadata.annotations
    if name := annotations.get(_POD_SET_GROUP):
        return (name,)
    return (pod.metadata.labels.get(f"{_JOB_SET}replicatedjob-name"), *map(annotations.get, _ASKS))


@dataclass
class _Site:
    """The nodes that a pod set may get, and their levels. A domain never spans two flavors."""

    cluster: Cluster
    flavors: list[ResourceFlavor]
    labels: tuple[str, ...]  # Widest first.
    has_topology: bool
    _levels: dict[str, Level] = field(default_factory=dict)

    def level(self, label: str) -> Level:
        """The whole site for an empty label."""
        if not self.flavors:
            return Level(label) if label else ANYWHERE
        if label not in self._levels:
            self._levels[label] = Level(label, self._domains(label))
        return self._levels[label]

    def _domains(self, label: str) -> dict[str, tuple[str, ...]]:
        """Kueue knows a domain by its path, so two blocks may each have a rack-1."""
        path = (self.labels[: self.labels.index(label) + 1] if label in self.labels else (label,)) if label else ()
        required = {*path, *(self.labels if self.has_topology else ())}
        found: dict[tuple[str, ...], list[str]] = {}
        for flavor in self.flavors:
            for name, node in self.cluster.nodes.items():
                if flavor.spec.node_labels.items() <= node.labels.items() and node.labels.keys() >= required:
                    found.setdefault((flavor.name, *map(node.labels.__getitem__, path)), []).append(name)
        if len({place[-1] for place in found}) == len(found):  # The last part alone tells them apart.
            return {place[-1]: tuple(names) for place, names in found.items()}
        names_flavor = len(self.flavors) > 1
        return {"/".join(place if names_flavor else place[1:]): tuple(names) for place, names in found.items()}

    def admitted(self, pod: Pod) -> Pod:
        """Kueue removes its own gates, and adds the flavor's tolerations."""
        gates = tuple(gate for gate in pod.spec.scheduling_gates if not gate.name.startswith(KUEUE))
        tolerations = pod.spec.tolerations + tuple(each for flavor in self.flavors for each in flavor.spec.tolerations)
        return structs.replace(pod, spec=structs.replace(pod.spec, scheduling_gates=gates, tolerations=tolerations))


def _site(cluster: Cluster, pod: Pod, known: dict[tuple[str, ...], _Site]) -> _Site:
    """The flavors of the pod's queue or, if the input lacks the queues, every flavor that has the level asked for."""
    asked = next(filter(None, map(pod.metadata.annotations.get, _ASKS_FOR_A_LEVEL)), "")
    local = cluster.of(LocalQueue).get(f"{pod.namespace}/{_queue(cluster, pod)}")
    queue = cluster.of(ClusterQueue).get(local.spec.cluster_queue) if local else None
    key = (asked, queue.name if queue else "")
    if key not in known:
        offered = {each.name for group in queue.spec.resource_groups for each in group.flavors} if queue else None
        flavors = [each for each in cluster.of(ResourceFlavor).values() if offered is None or each.name in offered]
        topologies = cluster.of(KueueTopology)
        suited = [each for each in flavors if (its := topologies.get(each.spec.topology_name)) and asked in its.labels]
        if suited:
            topology = topologies[suited[0].spec.topology_name]
            suited = [each for each in suited if each.spec.topology_name == topology.name]
            known[key] = _Site(cluster, suited, topology.labels, True)
        else:
            labels = likely_levels({label for node in cluster.nodes.values() for label in node.labels})
            known[key] = _Site(cluster, flavors if queue else [], (*labels, HOSTNAME), False)
    return known[key]


def _pod_set_group(key: str, pods: tuple[Pod, ...], site: _Site) -> Group:
    annotations = pods[-1].metadata.annotations
    required, preferred = annotations.get(marks.KUEUE_REQUIRED), annotations.get(marks.KUEUE_PREFERRED)
    labels = [required or ""]
    if preferred and not required:
        wider = site.labels[: site.labels.index(preferred)] if preferred in site.labels else ()
        labels = [preferred, *reversed(wider), ""]
    pods = tuple(map(site.admitted, pods))
    try:
        group = _sliced(key, pods, _layers(annotations), site)
    except msgspec.DecodeError:
        fault = f"its slices need a topology and a size of 1 or more, in at most {_MOST_LAYERS} layers"
        return Group(key, _SOURCE, pods, fault=fault)
    notices = (_NO_TOPOLOGY,) if labels[0] and not site.has_topology else ()
    return replace(group, levels=tuple(map(site.level, labels)), notices=notices)


def _layers(annotations: dict[str, str]) -> tuple[_Layer, ...]:
    if label := annotations.get(marks.KUEUE_SLICES):
        size = _whole_number(annotations.get(f"{KUEUE}podset-slice-size", ""))
        return (msgspec.convert({"topology": label, "size": size}, _Layer),)
    layers = from_json(annotations.get(marks.KUEUE_LAYERS, "[]"), tuple[_Layer, ...])
    if len(layers) > _MOST_LAYERS:
        raise msgspec.DecodeError
    return layers


def _sliced(key: str, pods: tuple[Pod, ...], layers: tuple[_Layer, ...], site: _Site) -> Group:
    if not layers:
        return Group(key, _SOURCE, pods, min_pods=len(pods))
    size, levels = layers[0].size, (site.level(layers[0].topology),)
    ranked = sorted(pods, key=_rank)
    slices = tuple(
        replace(_sliced(f"{key}/slice-{place}", tuple(ranked[start : start + size]), layers[1:], site), levels=levels)
        for place, start in enumerate(range(0, len(pods), size))
    )
    return Group(key, _SOURCE, children=slices, min_pods=len(pods), min_children=len(slices))


def _rank(pod: Pod) -> tuple[int, int]:
    labels = pod.metadata.labels
    index = labels.get("batch.kubernetes.io/job-completion-index") or labels.get("apps.kubernetes.io/pod-index", "")
    return _whole_number(labels.get(f"{_JOB_SET}job-index", "")), _whole_number(index)
