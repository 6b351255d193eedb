"""Estimates, made by really placing pods on spare nodes that are switched on one at a time."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from allocator.analysis.occupancy.summary import summarise_node
from allocator.analysis.scaling.accounts import Accounts
from allocator.analysis.scaling.expanders import Offer, best_offer, idle_shares
from allocator.analysis.scaling.gangs import Gangs, shape_of
from allocator.analysis.scaling.live import scheduler_and_census
from allocator.analysis.scaling.templates import Counts, Templates
from allocator.model.cluster import Cluster
from allocator.model.groups import Group, may_be_member
from allocator.model.nodes import Node, ResourceQuota
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.model.slices import ResourceSlice
from allocator.scheduling import NodeSet, Options, Refusal, pending_pods
from allocator.scheduling.groups import take_turns

Turn = Pod | Group
_Step = tuple[list[str], list[tuple[Pod, str]]]  # The nodes switched on for a turn, and where its pods went.
_NODES_SAMPLED_FOR_WASTE = 16


def members_of(turn: Turn) -> Sequence[Pod]:
    return [pod for pod in turn.members if pod.is_pending] if isinstance(turn, Group) else [turn]


def _new_nodes_stand_apart(cluster: Cluster) -> bool:
    """Whether what an empty node would take is the same whatever runs on the others, and wherever."""
    claims = Counter(key for pod in cluster.pods.values() if not pod.is_finished for key in set(pod.claim_keys))
    return not (
        cluster.of(ResourceQuota)
        or any(not item.spec.node_name for item in cluster.slices.values() if item.spec.devices)
        or any(pod.spec.affinity.pod_anti_affinity.required for pod in cluster.pods.values())
        or any(
            may_be_member(pod)
            or pod.displaces
            or pod.spec.topology_spread_constraints
            or pod.spec.affinity.pod_affinity.required
            or any(claims[key] > 1 for key in pod.claim_keys)
            for pod in cluster.pods.values()
            if pod.is_pending
        )
    )


def _without_nodes(cluster: Cluster) -> Cluster:
    return Cluster(item for item in cluster if not isinstance(item, Node | ResourceSlice))


class Workbench:
    """The cluster with spare nodes of every group, all off. `tick` is called often, and may raise to stop."""

    def __init__(
        self, templates: Templates, accounts: Accounts, options: Options, spares: Counts, tick: Callable[[], None]
    ) -> None:
        self._templates = templates
        self._accounts = accounts
        self._tick = tick
        self._spares = {group: templates.names(group, count) for group, count in spares.items()}
        self._is_apart = _new_nodes_stand_apart(templates.cluster)
        existing = _without_nodes(templates.cluster) if self._is_apart else templates.cluster
        cluster = templates.added_to(existing, spares)
        off = [name for names in self._spares.values() for name in names]
        self.scheduler, self._census = scheduler_and_census(cluster, options, off)
        self._gangs = Gangs(self.scheduler, options, tick)
        self._turns = take_turns(cluster, pending_pods(cluster))
        self._pods = {pod.key: pod for turn in self._turns for pod in members_of(turn)}
        self.counts = Counter[str]()  # The spares that are on.
        self.accepted: set[str] = set()  # The pods of the offers that were accepted.

    @contextmanager
    def after(self, counts: Counts, results: Sequence[PodResult]) -> Iterator[list[Turn]]:
        """Within it, the cluster is as a simulation with these new nodes left it. Gives what is still waiting."""
        scheduler = self.scheduler
        with scheduler.trial():
            self.counts, self.accepted = Counter(), set()
            for group, count in counts.items():
                self._switch_on(self._next(group, count))
            self.counts = Counter(counts)
            for result in () if self._is_apart else results:
                self._tick()
                scheduler.displace(self._pods[result.name])
                if result.outcome == "placed" and result.node:
                    scheduler.place(self._pods[result.name], scheduler.nodes.only[result.node])
            stuck = {result.name for result in results if result.outcome in ("unschedulable", "rejected")}
            yield [turn for turn in self._turns if any(pod.key in stuck for pod in members_of(turn))]

    def pack(self, turns: Sequence[Turn], groups: Collection[str], chain: Sequence[str]) -> None:
        """Takes the best group's offer, and goes on until no group can place any more within the limits."""
        fitting = {group: found for group, found in self.fitting(turns).items() if group in groups}
        offers: dict[str, Offer] = {}
        while True:
            for group, candidates in fitting.items():
                room = self._accounts.room(group, self.counts)
                if group not in offers or not self._still_holds(offers[group], room):
                    is_contested = "least-waste" in chain and sum(map(bool, fitting.values())) > 1
                    offers[group] = self.offer(group, candidates, room, measure_waste=is_contested)
            if not (useful := [offer for offer in offers.values() if offer.nodes]):
                break
            self.accept(best_offer(useful, chain))
        if len(groups) > 1:
            self._place_across_groups((turn for turn in turns if isinstance(turn, Group)), groups)

    def fitting(self, turns: Sequence[Turn]) -> dict[str, list[Turn]]:
        """For each group, the turns that have a pod that one of its nodes, empty, might take."""
        found: dict[str, list[Turn]] = {group: [] for group in self._spares}
        known: dict[Hashable, list[str]] = {}
        with self._probes() as probes:
            everywhere = sum(probes.values())
            for turn in turns:
                takers: set[str] = set()
                for pod in members_of(turn):
                    attempt = self.scheduler.attempt(pod, everywhere)
                    if attempt.minds_neighbours:  # Pods yet to be placed may open a node to it.
                        takers.update(probes)
                        continue
                    if (shape := (attempt.open, *attempt.needs)) not in known:
                        known[shape] = [g for g, node in probes.items() if self.scheduler.attempt(pod, node).admitting]
                    takers.update(known[shape])
                for group in takers:
                    found[group].append(turn)
        return found

    def refusals(self, pods: Sequence[Pod]) -> Iterator[tuple[Pod, dict[str, Refusal | None]]]:
        """Why an empty node of each group would not take each pod. They hold until the next is drawn."""
        known: dict[Hashable, dict[str, Refusal | None]] = {}
        with self._probes() as probes:
            for pod in pods:
                if (shape := shape_of(self.scheduler.attempt(pod))) not in known:
                    found = {group: self.scheduler.attempt(pod, node).refusals() for group, node in probes.items()}
                    known[shape] = {group: next(iter(each), None) for group, each in found.items()}
                yield pod, known[shape]

    def offer(self, group: str, turns: Sequence[Turn], room: int, *, measure_waste: bool = False) -> Offer:
        """First fit, in the scheduler's order, on at most `room` new nodes. It changes nothing."""
        offer = Offer(self._templates.by_group[group].group)
        spares = self._next(group, room)
        if not spares:
            return offer
        opened: NodeSet = 0
        refused: set[Hashable] = set()
        with self.scheduler.trial():
            for turn in turns:
                if not self._waiting(turn):
                    continue
                self._tick()
                closed = spares[len(offer.nodes) :]
                nodes, placed = (
                    self._place_group(turn, closed, refused)
                    if isinstance(turn, Group)
                    else self._place_pod(turn, opened, closed)
                )
                offer.nodes += nodes
                opened |= self.scheduler.nodes.select(nodes)
                offer.placements += placed
                offer.nodes_by_then |= {pod.key: len(offer.nodes) for pod, _ in placed}
            if measure_waste and offer.nodes:
                offer.waste = self._waste(offer.nodes)
        return offer

    def accept(self, offer: Offer) -> None:
        self._switch_on(offer.nodes)
        self.counts[offer.group.name] += len(offer.nodes)
        self.accepted.update(pod.key for pod, _ in offer.placements)
        for pod, node in () if self._is_apart else offer.placements:
            self.scheduler.place(pod, self.scheduler.nodes.only[node])

    def _still_holds(self, offer: Offer, room: int) -> bool:
        return len(offer.nodes) <= room and not any(pod.key in self.accepted for pod, _ in offer.placements)

    def _waiting(self, turn: Turn) -> list[Pod]:
        return [pod for pod in members_of(turn) if not (pod.key in self.accepted or self.scheduler.locate(pod.key))]

    def _next(self, group: str, count: int) -> list[str]:
        return self._spares[group][self.counts[group] : -1][:count]

    def _switch_on(self, nodes: Collection[str]) -> None:
        for node in nodes:
            self.scheduler.switch(node, True)

    @contextmanager
    def _probes(self) -> Iterator[dict[str, NodeSet]]:
        """Each group's last spare, which is empty."""
        with self.scheduler.trial():
            self._switch_on([names[-1] for names in self._spares.values()])
            yield {group: self.scheduler.nodes.only[names[-1]] for group, names in self._spares.items()}

    def _place_pod(self, pod: Pod, opened: NodeSet, closed: list[str]) -> _Step:
        scheduler, only = self.scheduler, self.scheduler.nodes.only
        if opened and (fitting := scheduler.attempt(pod, opened).admitting):
            node = scheduler.nodes.first(fitting)
            scheduler.place(pod, only[node])
            return [], [(pod, node)]
        for node in closed[:1]:
            with scheduler.trial() as trial:
                scheduler.switch(node, True)
                if scheduler.place(pod, only[node]):
                    trial.keep()
                    return [node], [(pod, node)]
        return [], []

    def _place_group(self, group: Group, closed: list[str], refused: set[Hashable]) -> _Step:
        if (kind := self._gangs.kind_of(group)) in refused:
            return [], []
        [nodes], placed = self._gangs.place(group, [closed])
        if not placed:
            refused.add(kind)
        return nodes, [(self._pods[key], node) for key, node in placed.items()]

    def _place_across_groups(self, gangs: Iterable[Group], groups: Collection[str]) -> None:
        """For gangs whose members need different kinds of node, or more nodes than one group has left."""
        refused: set[Hashable] = set()
        for gang in gangs:
            if not self._waiting(gang) or (kind := self._gangs.kind_of(gang)) in refused:
                continue
            closed = [self._next(name, self._accounts.room(name, self.counts)) for name in groups]
            with self.scheduler.trial() as trial:
                needed, placed = self._gangs.place(gang, closed)
                counts = self.counts + Counter(dict(zip(groups, map(len, needed), strict=True)))
                if placed and not self._accounts.broken_by(counts):
                    trial.keep()
                    self.counts = counts
                else:
                    refused.add(kind)

    def _waste(self, nodes: Sequence[str]) -> float:
        count = min(len(nodes), _NODES_SAMPLED_FOR_WASTE)
        sample = [nodes[(2 * place + 1) * len(nodes) // (2 * count)] for place in range(count)]
        objects, pods_on = self.scheduler.cluster.nodes, self.scheduler.pods_on
        summaries = (summarise_node(objects[name], self._census.node(name), list(pods_on(name))) for name in sample)
        return sum(map(idle_shares, summaries)) / count
