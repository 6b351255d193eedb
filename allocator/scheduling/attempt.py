"""One scheduling cycle: a pod against some nodes, as they are now."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from allocator.model import bitset
from allocator.model.causes import Cause, Closeness
from allocator.model.pods import Pod
from allocator.model.resource import Grant, highest_ranked
from allocator.scheduling.causes import NoNodes
from allocator.scheduling.nodes import NodeSet
from allocator.scheduling.refusals import Barrier, Refusal, closest_first, farthest_per_node, first_per_node
from allocator.scheduling.rules import closed
from allocator.scheduling.scores import highest_total
from allocator.scheduling.surroundings import Surroundings
from allocator.scheduling.verdicts import VerdictBook, Verdicts


class _Sifted(NamedTuple):
    feasible: NodeSet
    errors: list[Refusal]
    undecided: list[Refusal]


class Attempt:
    """It changes nothing, works out only what is asked of it, and holds until the scheduler's state changes."""

    def __init__(self, pod: Pod, scope: NodeSet, surroundings: Surroundings, books: Iterable[VerdictBook]) -> None:
        self.pod = pod
        self.scope = scope
        self._surroundings = surroundings
        self._nodes = surroundings.nodes
        self._rules = surroundings.rules.of(pod)
        self._barriers = surroundings.barriers(pod, self._rules)
        self._open = scope & self._rules.admitted & ~closed(self._barriers)
        self.hopeless: Cause | None = None
        self._filters: list[Verdicts] = []
        self._admission: list[Verdicts] = []
        for book in books:
            need = book.resource.need(pod)
            if isinstance(need, Cause):
                self.hopeless = self.hopeless or need
                self._open = 0
            elif need is not None:
                (self._admission if book.resource.decided_by_kubelet else self._filters).append(book.verdicts(need))
        self.undecided: NodeSet = 0  # The nodes that `choice` passed over because a search ran out of budget.

    @property
    def needs(self) -> list[Verdicts]:
        """What the pod asks of each resource, kubelet's last."""
        return [*self._filters, *self._admission]

    @property
    def open(self) -> NodeSet:
        """The nodes that neither its own rules nor other pods close to it."""
        return self._open

    @property
    def allowed(self) -> NodeSet:
        """The nodes that are open to it, or that other pods coming or going could open."""
        return self.scope & self._rules.admitted if self._barriers else self._open

    @property
    def minds_neighbours(self) -> bool:
        """Whether affinity or spread rules tie its answer on one node to the pods on others."""
        return bool(self._barriers)

    @property
    def feasible(self) -> NodeSet:
        """The nodes that pass kube-scheduler's filters. An error on any of them leaves none."""
        return self._sifted.feasible

    @cached_property
    def choice(self) -> str | None:
        """The node that kube-scheduler binds the pod to."""
        nominated = self.pod.status.nominated_node_name
        if nominated and self._sift(self._open & self._nodes.only.get(nominated, 0)).feasible:
            return nominated
        if picked := self._extenders_pick():
            return picked
        return self._nodes.first(best) if (best := self.best()) else None

    def best(self) -> NodeSet:
        """The feasible nodes with the highest score, of which kube-scheduler takes one at random."""
        best = self.feasible
        self.undecided = bitset.union(refusal.nodes for refusal in self._sifted.undecided)
        if best.bit_count() > 1:
            for verdicts in self._filters:
                best = verdicts.highest_ranked(best)
            scores = [verdicts.scores(best) for verdicts in self._filters]
            best = highest_total(best, [*scores, *self._surroundings.scores(self.pod, self._rules, best)])
        return best

    @property
    def admitting(self) -> NodeSet:
        """The feasible nodes whose kubelet would admit the pod."""
        nodes = self.feasible
        for verdicts in self._admission:
            nodes = verdicts.fitting(nodes)
        return nodes

    @cached_property
    def grants(self) -> list[tuple[VerdictBook, Grant]] | None:
        """What the chosen node gives the pod; None if there is no such node, or its kubelet refuses."""
        if self.choice is None:
            return None
        answers = [(verdicts.book, verdicts.on(self.choice)) for verdicts in (*self._filters, *self._admission)]
        grants = [(book, answer) for book, answer in answers if isinstance(answer, Grant)]
        return grants if len(grants) == len(answers) else None

    def refusals(self) -> list[Refusal]:
        """Why the pod is not placed, closest first. The first one's cause gives the outcome; empty if it is placed."""
        if self.choice is not None:
            return self._causes(self._admission, self._nodes.only[self.choice])[:1]
        if self.hopeless or not self.scope:
            return [Refusal.everywhere(self.hopeless or NoNodes(), self.scope)]
        if self._sifted.errors:
            return closest_first(self._sifted.errors)
        return closest_first(self._sifted.undecided) + self._settled_refusals(self.scope & ~self.undecided)

    def holders(self, node: str) -> Iterator[str]:
        """The pods that may be in the way there: those behind every filter that refuses it, and kubelet's."""
        only = self._nodes.only[node]
        for barrier in self._barriers:
            if barrier.nodes & only:
                yield from barrier.holders(node)
        for verdicts in self._filters:
            if not verdicts.fitting(only):
                yield from verdicts.holders(node)
        for verdicts in self._admission:
            yield from verdicts.holders(node)

    @cached_property
    def _sifted(self) -> _Sifted:
        return self._sift(self._open)

    @cached_property
    def _ranking(self) -> list[tuple[str, float]] | None:
        """The open nodes that an extender may take, best first. None without one, or with no choice of nodes."""
        last = self._filters[-1] if self._filters else None
        if last is None or last.book.extender is None or self._open.bit_count() < 2:
            return None
        return last.book.extender.best_first(last.need, self._nodes.names_in(self._open))

    def _sift(self, nodes: NodeSet) -> _Sifted:
        """Puts the nodes to each filter in turn. An undecided node counts only while the later filters pass it."""
        undecided: list[Refusal] = []
        for verdicts in self._filters:
            if verdicts.book.extender and nodes.bit_count() > 1 and self._ranking is not None:
                nodes &= self._nodes.select(node for node, _ in self._ranking)
            if undecided:
                undecided = self._narrowed(undecided, verdicts.fitting(bitset.union(each.nodes for each in undecided)))
            if unsettled := verdicts.unsettled(nodes):
                refusals = self._causes([verdicts], unsettled)
                if errors := [refusal for refusal in refusals if refusal.cause.outcome == "error"]:
                    return _Sifted(0, errors, [])
                undecided += refusals
            nodes = verdicts.fitting(nodes)
        return _Sifted(nodes, [], undecided)

    def _extenders_pick(self) -> str | None:
        """An extender that can list nodes best first is asked about only as many as it takes."""
        if not self._ranking:
            return None
        *others, last = self._filters
        nodes, only = self._open, self._nodes.only
        for verdicts in others:
            if verdicts.book.surveyor is None:  # An error on any node fails the pod.
                if verdicts.unsettled(nodes):
                    return None
                nodes = verdicts.fitting(nodes)
        ranking = (entry for entry in self._ranking if nodes & only[entry[0]])
        found = highest_ranked(ranking, last.on, lambda node: all(each.fitting(only[node]) for each in others))
        return found[0] if found else None

    def _settled_refusals(self, scope: NodeSet) -> list[Refusal]:
        found = closest_first(self._obstacles(scope & self._rules.admitted))
        excluded = first_per_node(self._stopped_by(self._rules.barriers, scope), self._nodes)
        # A node that the pod selects but may not use came closer than one that it does not select.
        excluded.sort(key=lambda refusal: (not refusal.nodes & self._rules.selected, refusal.node))
        reached = found[0].cause.closeness if found else Closeness.OCCUPIED
        if reached >= Closeness.OCCUPIED:
            return found + excluded
        # If only tainted or cordoned nodes have the hardware, that is the news.
        fenced = scope & self._rules.selected & ~self._rules.admitted
        no_better = bitset.union(each.nodes for each in self._obstacles(fenced) if each.cause.closeness <= reached)
        equipped = fenced & ~no_better
        return self._narrowed(excluded, equipped) + found + self._narrowed(excluded, ~equipped)

    def _narrowed(self, refusals: Iterable[Refusal], nodes: NodeSet) -> list[Refusal]:
        return [refusal.among(nodes, self._nodes) for refusal in refusals if refusal.nodes & nodes]

    def _obstacles(self, nodes: NodeSet) -> list[Refusal]:
        """Every filter is heard on every node, or a node without the devices would seem to lack only CPU."""
        refusals = [*self._stopped_by(self._barriers, nodes), *self._causes(self._filters, nodes)]
        return farthest_per_node([r for r in refusals if r.cause.outcome == "unschedulable"], self._nodes)

    def _stopped_by(self, barriers: Iterable[Barrier], nodes: NodeSet) -> list[Refusal]:
        return [Refusal.of(barrier, shared, self._nodes) for barrier in barriers if (shared := barrier.nodes & nodes)]

    def _causes(self, sources: Iterable[Verdicts], nodes: NodeSet) -> list[Refusal]:
        return [Refusal.of(verdicts, group, self._nodes) for verdicts in sources for group in verdicts.refusing(nodes)]
