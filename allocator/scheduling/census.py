"""Running counts of the pods that match a selector, by topology domain."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from allocator.model.cluster import Cluster
from allocator.model.nodes import Namespace
from allocator.model.pods import Pod
from allocator.model.selectors import LabelSelector, Requirement
from allocator.scheduling.nodes import Domains, NodeIndex, NodeSet, leave
from allocator.scheduling.scores import Levels

OWNER = " owner"  # Stands for a pod's controller among its labels. No real label has a space.
NOTHING = (Requirement("labelSelector", "In"),)  # A missing selector matches no pod.
_SPREAD_BY_DEFAULT = ("ReplicaSet", "StatefulSet", "ReplicationController", "Deployment")
_MOST_TALLIES = 4096

Label = tuple[str, str]
_ANY_POD: Label = ("", "")


class PodSelector(NamedTuple):
    requirements: tuple[Requirement, ...]
    namespaces: tuple[str, ...]
    namespace_requirements: tuple[Requirement, ...] | None = None
    skips_terminating: bool = False


def requirements_of(selector: LabelSelector) -> tuple[Requirement, ...]:
    exact = (Requirement(key, "In", (value,)) for key, value in selector.match_labels.items())
    return (*exact, *selector.match_expressions)


def labels_of(pod: Pod) -> Mapping[str, str]:
    for owner in pod.metadata.owner_references:
        if owner.controller and owner.kind in _SPREAD_BY_DEFAULT:
            return pod.metadata.labels | {OWNER: f"{owner.kind}/{owner.name}"}
    return pod.metadata.labels


def index_labels(pod: Pod) -> list[Label]:
    """Every label under which a selector that matches the pod may be filed."""
    return [_ANY_POD, *labels_of(pod).items()]


class Tally:
    """Pods by domain, and the domains' nodes by how many pods the domain has."""

    def __init__(self, domains: Domains) -> None:
        self.domains = domains
        self.levels: Levels = {0: domains.labelled} if domains.labelled else {}
        self._pods: dict[str, set[str]] = {}

    @property
    def occupied(self) -> NodeSet:
        return self.domains.labelled ^ self.levels.get(0, 0)

    def pods_around(self, node: str) -> Collection[str]:
        return self._pods.get(self.domains.value_on[node], ())

    def count(self, pod: str, node: str, present: bool) -> None:
        value = self.domains.value_on.get(node)
        if value is None:
            return
        pods, nodes = self._pods.setdefault(value, set()), self.domains.nodes[value]
        leave(self.levels, len(pods), nodes)
        (pods.add if present else pods.remove)(pod)
        self.levels[len(pods)] = self.levels.get(len(pods), 0) | nodes


class _Question(NamedTuple):
    selectors: tuple[PodSelector, ...]
    topology_key: str
    counted_nodes: NodeSet


class Census:
    """The pods on active nodes. Pods and tallies are filed by label, so that each meets only those it may match."""

    def __init__(self, cluster: Cluster, nodes: NodeIndex, residents: Callable[[], Iterable[tuple[Pod, str]]]) -> None:
        """`residents` gives those pods with their nodes. It is called only once a rule asks about them."""
        self.nodes = nodes
        self._residents = residents
        self._is_filed = False
        self._namespace_labels = {name: item.metadata.labels for name, item in cluster.of(Namespace).items()}
        self._pods: dict[Label, dict[str, tuple[Pod, str]]] = {}
        self._tallies: dict[_Question, Tally] = {}
        self._watching: dict[Label, list[tuple[_Question, Tally]]] = {}

    def count(self, pod: Pod, node: str, present: bool) -> None:
        if self._is_filed:
            self._file(pod, node, present)

    def _file(self, pod: Pod, node: str, present: bool) -> None:
        key, resident = pod.key, (pod, node)
        for label in index_labels(pod):
            if present:
                self._pods.setdefault(label, {})[key] = resident
            else:
                del self._pods[label][key]
            for question, tally in self._watching.get(label, ()):
                if self._counts(question, pod, node):
                    tally.count(key, node, present)

    def tally(self, selectors: tuple[PodSelector, ...], topology_key: str, counted_nodes: NodeSet) -> Tally:
        """Of the pods on `counted_nodes` that match all the selectors."""
        question = _Question(selectors, topology_key, counted_nodes)
        if (tally := self._tallies.get(question)) is not None:
            return tally
        if len(self._tallies) >= _MOST_TALLIES:
            self._tallies.clear()
            self._watching.clear()
        tally = self._tallies[question] = Tally(self.nodes.domains(topology_key))
        for label in self.anchors(selectors[0]):
            self._watching.setdefault(label, []).append((question, tally))
            for key, (pod, node) in self._pods.get(label, {}).items():
                if self._counts(question, pod, node):
                    tally.count(key, node, True)
        return tally

    def anchors(self, selector: PodSelector) -> list[Label]:
        """Labels of which a matching pod has exactly one, and few other pods any."""
        if not self._is_filed:
            self._is_filed = True
            for pod, node in self._residents():
                self._file(pod, node, True)
        return min(_possible_anchors(selector), key=self._popularity, default=[_ANY_POD])

    def matches(self, selector: PodSelector, pod: Pod) -> bool:
        if selector.skips_terminating and pod.metadata.deletion_timestamp:
            return False
        labels = labels_of(pod)
        return self._covers(selector, pod.namespace) and all(rule.matches(labels) for rule in selector.requirements)

    def _covers(self, selector: PodSelector, namespace: str) -> bool:
        if namespace in selector.namespaces:
            return True
        if selector.namespace_requirements is None:
            return False
        labels = self._namespace_labels.get(namespace, {}) | {"kubernetes.io/metadata.name": namespace}
        return all(rule.matches(labels) for rule in selector.namespace_requirements)

    def _counts(self, question: _Question, pod: Pod, node: str) -> bool:
        on_counted_node = bool(self.nodes.only[node] & question.counted_nodes)
        return on_counted_node and all(self.matches(selector, pod) for selector in question.selectors)

    def _popularity(self, labels: Iterable[Label]) -> int:
        return sum(len(self._pods.get(label, ())) for label in labels)


def _possible_anchors(selector: PodSelector) -> Iterator[list[Label]]:
    for rule in selector.requirements:
        if rule.operator == "In":
            yield [(rule.key, value) for value in dict.fromkeys(rule.values)]
