"""One scheduler for every simulation of a plan: the cluster, with spare nodes of each group that are switched off.

Its nodes keep their verdicts from one simulation to the next, so each costs a fraction of a `simulate`.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

from allocator.analysis.device_types import Census
from allocator.analysis.scaling.policy import MOST_NODES_OF_A_GROUP
from allocator.analysis.scaling.shortlists import Shortlists
from allocator.analysis.scaling.templates import Counts, Templates
from allocator.model.bitset import union
from allocator.model.cluster import Cluster
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.model.progress import Progress
from allocator.model.report import PodResult
from allocator.scheduling import Attempt, NodeSet, Options, Scheduler
from allocator.scheduling.groups import GroupScheduler
from allocator.scheduling.resources import standard_resources
from allocator.scheduling.simulation import Turn, pending_in, pods_of, turns_of
from allocator.scheduling.verdicts import AnyResource

T = TypeVar("T")
Groups = frozenset[str]


@dataclass(frozen=True, eq=False)
class Outcome:
    """A simulation of the cluster with some new nodes. A pod that found no node may have no cause yet."""

    counts: Counter[str]
    results: dict[str, PodResult]  # By pod, in the order tried.

    @cached_property
    def placed(self) -> dict[str, str]:
        """Nodes by pod."""
        return {key: result.node or "" for key, result in self.results.items() if result.outcome == "placed"}

    @cached_property
    def stranded(self) -> set[str]:
        """The pods that lack only a node."""
        return {key for key, result in self.results.items() if result.outcome in ("unschedulable", "rejected")}


class _OutOfSparesError(Exception):
    def __init__(self, group: str, wanted: int) -> None:
        self.counts = {group: wanted}


class Workbench:
    """`progress` is called often, and may raise to stop the work."""

    def __init__(self, templates: Templates, options: Options, progress: Progress | None) -> None:
        self.templates = templates
        self.options = options
        self.turns = turns_of(templates.cluster)
        self.pods = {pod.key: pod for turn in self.turns for pod in pending_in(turn)}
        self.runs_left = 0  # Each pass over the queue takes one. Optional work stops when there are none.
        self._progress = progress
        self._done = self._simulations = 0
        self._outcomes: dict[frozenset[tuple[str, int]], Outcome] = {}
        # Spares take time to make. These cost a small part of a simulation, and more are made if they run out.
        share = max(len(templates.cluster.nodes), len(self.pods), 200) // max(1, len(templates.groups))
        self._build(dict.fromkeys(templates.groups, min(2 * len(self.pods), share, MOST_NODES_OF_A_GROUP)))
        self.shapes: dict[str, Hashable] = {}  # By pod.
        self.fitting = self._fitting_groups()  # By pod, the groups that might take it or a member of its gang.

    def _build(self, spares: Counts) -> None:
        names = {group: self.templates.names(group, count + 1) for group, count in spares.items()}
        self._spares = {group: each[:-1] for group, each in names.items()}
        self.samples = {group: each[-1] for group, each in names.items()}  # Nodes that no plan uses.
        cluster = self.templates.cluster_with({group: len(each) for group, each in names.items()})
        resources: list[AnyResource] = []

        def make_resources(cluster: Cluster, bound: Mapping[str, Sequence[Pod]], options: Options) -> list[AnyResource]:
            resources.extend(standard_resources(cluster, bound, options))
            return resources

        inactive = chain.from_iterable(names.values())
        self.scheduler = Scheduler(cluster, self.options, inactive=inactive, resources=make_resources)
        self.census = Census(cluster, self.options.gates, resources)  # It sees the devices as the scheduler has them.
        self._undo = ExitStack()
        self._current: Outcome | None = None

    @contextmanager
    def empty_nodes(self) -> Iterator[dict[str, NodeSet]]:
        """Switches on the sample node of each group."""
        with self.scheduler.trial():
            for name in self.samples.values():
                self.scheduler.switch(name, True)
            yield {group: self.scheduler.nodes.only[name] for group, name in self.samples.items()}

    def _fitting_groups(self) -> dict[str, Groups]:
        """Other pods are left aside, since those yet to be placed may open a node to it."""
        fitting: dict[str, Groups] = {}
        by_nodes: dict[NodeSet, Groups] = {}
        with self.empty_nodes() as empty:
            everywhere = union(empty.values())
            for pods in map(pending_in, self.turns):
                attempts = [self.scheduler.attempt(pod, everywhere) for pod in pods]
                self.shapes |= {attempt.pod.key: shape_of(attempt) for attempt in attempts}
                nodes = union(map(_suiting, attempts))
                if nodes not in by_nodes:
                    by_nodes[nodes] = frozenset(group for group, node in empty.items() if node & nodes)
                for pod in pods:
                    fitting[pod.key] = by_nodes[nodes]
        return fitting

    def stranded_turns(self, outcome: Outcome) -> list[Turn]:
        """The pods and gangs, in the queue's order, that have a stranded pod."""
        return [turn for turn in self.turns if any(pod.key in outcome.stranded for pod in pods_of(turn))]

    def spares(self, group: str, start: int, count: int) -> list[str]:
        """The names of `count` new nodes after the first `start`. It is for use within `after`."""
        if start + count > len(self._spares[group]):
            raise _OutOfSparesError(group, start + count)
        return self._spares[group][start : start + count]

    def tick(self) -> None:
        if self._progress:
            self._progress(self._done, len(self.pods) * max(2, self._simulations))

    def simulate(self, counts: Counts) -> Outcome:
        """The pods go where `simulate` would put them on the cluster with these new nodes."""
        counts = +Counter(counts)
        key = frozenset(counts.items())
        if key not in self._outcomes:
            self._outcomes[key] = self._run(counts, explain=not self.templates.groups)
        return self._outcomes[key]

    def after(self, outcome: Outcome, work: Callable[[], T]) -> T:
        """Does the work on the cluster as the outcome left it, and undoes it. It starts again if spares run out."""
        while True:
            self._restore(outcome)
            try:
                with self.scheduler.trial():
                    return work()
            except _OutOfSparesError as shortage:
                self._provide(shortage.counts)

    def explained(self, outcome: Outcome) -> dict[str, PodResult]:
        """Its results, each with a cause if the pod is not placed."""
        bare = [self.pods[key] for key, result in outcome.results.items() if not (result.node or result.cause)]
        results = self.after(outcome, lambda: {pod.key: self.scheduler.schedule(pod) for pod in bare})
        if any(result.outcome != "unschedulable" for result in results.values()):  # Later pods changed its answer.
            return self._run(outcome.counts, explain=True).results
        return outcome.results | results

    def _run(self, counts: Counter[str], *, explain: bool) -> Outcome:
        self._start(counts)
        self._simulations += 1
        frees_devices = any(pod.displaces for pod in self.pods.values())
        pods = self.scheduler if explain or frees_devices else Shortlists(self.scheduler)
        groups = GroupScheduler(self.scheduler, self.options)
        results = {}
        for turn in self.turns:
            for result in groups.schedule(turn)[0] if isinstance(turn, Group) else [pods.schedule(turn)]:
                results[result.name] = result
                self._done += 1
            self.tick()
        self._current = Outcome(counts, results)
        return self._current

    def _restore(self, outcome: Outcome) -> None:
        if outcome is self._current:
            return
        self._start(outcome.counts)
        for key in outcome.results:
            self.tick()
            self.scheduler.displace(self.pods[key])
            if node := outcome.placed.get(key):
                self.scheduler.place(self.pods[key], self.scheduler.nodes.only[node])
        self._current = outcome

    def _start(self, counts: Counts) -> None:
        """Takes back the last run, and switches these new nodes on."""
        self._provide(counts)
        self._undo.close()
        self._undo.enter_context(self.scheduler.trial())
        self.runs_left -= 1
        for group, count in counts.items():
            for name in self.spares(group, 0, count):
                self.scheduler.switch(name, True)

    def _provide(self, counts: Counts) -> None:
        """Starts afresh with more spares if there are too few."""
        spares = {group: len(names) for group, names in self._spares.items()}
        if short := {group: 3 * count for group, count in counts.items() if count > spares[group]}:
            self._build(spares | short)


def shape_of(attempt: Attempt) -> Hashable:
    """Equal for pods to which every node gives the same answer."""
    spec = attempt.pod.spec
    rules = tuple(spec.node_selector.items()), spec.affinity.node_affinity, spec.tolerations
    return attempt.pod.key if attempt.minds_neighbours else (rules, attempt.hopeless, *attempt.needs)


def _suiting(attempt: Attempt) -> NodeSet:
    """The nodes that the pod's own rules allow, and that have its resources."""
    nodes = 0 if attempt.hopeless else attempt.allowed
    for verdicts in attempt.needs:
        nodes = verdicts.fitting(nodes)
    return nodes
