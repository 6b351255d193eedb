"""A cluster whose pods and nodes can come and go, and be put back."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from allocator.model.bitset import union
from allocator.model.causes import Cause
from allocator.model.claims import ResourceClaim, ResourceClaimTemplate
from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult
from allocator.model.resource import Assuming, Claiming, Grant
from allocator.scheduling.attempt import Attempt
from allocator.scheduling.causes import Gated
from allocator.scheduling.nodes import NodeIndex, NodeSet
from allocator.scheduling.notices import Notices
from allocator.scheduling.options import DEFAULT_OPTIONS, Options
from allocator.scheduling.residents import Residents
from allocator.scheduling.resources import standard_resources
from allocator.scheduling.results import plain_cause, pod_cause
from allocator.scheduling.surroundings import Surroundings
from allocator.scheduling.verdicts import AnyResource, VerdictBook

ResourceMaker = Callable[[Cluster, Mapping[str, Sequence[Pod]], Options], Iterable[AnyResource]]
_Holding = list[tuple[VerdictBook, Grant]]


@dataclass
class Trial:
    kept: bool = False

    def keep(self) -> None:
        """Lets the changes stand. A trial around this one can still undo them."""
        self.kept = True


class Scheduler:
    """Starts with the cluster's bound pods in place. `within` narrows a question to a set of `self.nodes`."""

    def __init__(
        self,
        cluster: Cluster,
        options: Options = DEFAULT_OPTIONS,
        *,
        inactive: Iterable[str] = (),
        resources: ResourceMaker = standard_resources,
    ) -> None:
        self.cluster = cluster
        self.nodes = NodeIndex(cluster.nodes)
        self._residents = Residents(cluster)
        active = self.nodes.all ^ self.nodes.select(inactive)
        self._surroundings = Surroundings(cluster, self.nodes, active, self._residents)
        bound = self._residents.bound
        self._books = [VerdictBook(resource, self.nodes) for resource in resources(cluster, bound, options)]
        self._claiming = [each.resource for each in self._books if isinstance(each.resource, Claiming)]
        self._notices = Notices(cluster, self.nodes, bound)
        self.moves = 0  # How often a pod has come or gone.
        self._undo: list[Callable[[], None]] | None = None

    @property
    def active(self) -> NodeSet:
        return self._surroundings.active

    def pods_on(self, node: str) -> Collection[Pod]:
        return self._residents.on(node)

    def locate(self, key: str) -> tuple[Pod, str] | None:
        """The bound or placed pod with this key, and its node."""
        return self._residents.locate(key)

    def attempt(self, pod: Pod, within: NodeSet | None = None) -> Attempt:
        """The pod's feasible nodes, choice and refusals. Its scheduling gates and `nodeName` are not looked at."""
        return Attempt(pod, self.active if within is None else self.active & within, self._surroundings, self._books)

    def verdict(self, pod: Pod, node: str) -> Cause | None:
        """Why the node, its kubelet included, would not take the pod."""
        refusals = self.attempt(pod, self.nodes.only[node]).refusals()
        return refusals[0].cause if refusals else None

    def notices(self, pod: Pod) -> list[Notice]:
        """What is not modelled and could change the pod's answer."""
        return self._notices.about(pod)

    def place(self, pod: Pod, within: NodeSet | None = None) -> str | None:
        """Puts the pod on the best node, if it gets one. Cheaper than `schedule`, since it reports nothing."""
        attempt = self.attempt(pod, within)
        if attempt.choice is None or attempt.grants is None:
            return None
        self._bind(pod, attempt.choice, attempt.grants)
        return attempt.choice

    def schedule(self, pod: Pod, within: NodeSet | None = None) -> PodResult:
        """Places the pod unless it is gated, and reports what it got or why it got nothing."""
        result = PodResult(pod.key, "placed", warnings=self._notices.about(pod))
        if pod.spec.scheduling_gates:
            gated = Gated(gates=tuple(gate.name for gate in pod.spec.scheduling_gates))
            result.outcome, result.cause = gated.outcome, plain_cause(gated)
            return result
        result.warnings += self.displace(pod)
        attempt = self.attempt(pod, within)
        node = result.node = attempt.choice
        if node is None or attempt.grants is None:
            refusals = attempt.refusals()
            result.outcome = refusals[0].cause.outcome
            result.cause = pod_cause(refusals, attempt.admitting if node else 0, self.nodes)
            result.warnings += self._notices.about_refusals(pod, refusals)
            result.warnings += self._assumptions(node) if node else ()
            return result
        result.warnings += self._notices.about_undecided(attempt.undecided)
        self._bind(pod, node, attempt.grants)
        for book, grant in attempt.grants:
            book.resource.record(pod, node, grant, result)
        return result

    def release(self, key: str) -> None:
        """Takes a bound or placed pod off its node, and frees all that it holds."""
        if (located := self.locate(key)) is None:
            raise KeyError(key)
        pod, node = located
        held = [(book, book.resource.held(pod, node)) for book in self._books]
        holding = [(book, grant) for book, grant in held if grant is not None]
        self._move_out(pod, node, holding)
        self._on_undo(partial(self._move_in, pod, node, holding))

    def switch(self, node: str, on: bool) -> None:
        """A node that is off takes no pod, and its pods count for no affinity or spread. They keep what they hold."""
        if on != self._surroundings.is_active(node):
            self._surroundings.toggle(node)
            self._on_undo(partial(self._surroundings.toggle, node))

    def define(self, item: ResourceClaim | ResourceClaimTemplate) -> None:
        """Makes an unallocated claim or a template known that the cluster does not hold. No trial undoes this."""
        for resource in self._claiming:
            resource.define(item)

    def mark(self) -> list[int]:
        """This moment, for `changed_since`."""
        return [book.mark for book in self._books]

    def changed_since(self, mark: list[int]) -> NodeSet:
        """At least the nodes whose resources have changed, in a trial or for good."""
        return union(book.changed_since(place) for book, place in zip(self._books, mark, strict=True))

    @contextmanager
    def trial(self) -> Iterator[Trial]:
        """Undoes every change made inside it, unless it is kept. Trials nest."""
        outer, trial = self._undo, Trial()
        undo = self._undo = []
        try:
            yield trial
        finally:
            self._undo = outer
            if not trial.kept:
                for step in reversed(undo):
                    step()
            elif outer is not None:
                outer += undo

    def displace(self, pod: Pod) -> list[Notice]:
        """Releases the pods that a fix has marked this one to replace."""
        present = [key for key in dict.fromkeys(pod.displaces) if self.locate(key)]
        for key in present:
            self.release(key)
        return [Notice("pods_released", f"Released when its turn came: {', '.join(present)}.")] if present else []

    def _assumptions(self, node: str) -> Iterator[Notice]:
        for book in self._books:
            if isinstance(book.resource, Assuming):
                yield from book.resource.warnings(node)

    def _on_undo(self, step: Callable[[], None]) -> None:
        if self._undo is not None:
            self._undo.append(step)

    def _bind(self, pod: Pod, node: str, holding: _Holding) -> None:
        if located := self.locate(pod.key):
            raise ValueError(f"{pod.key} is already on {located[1]}")
        self._move_in(pod, node, holding)
        self._on_undo(partial(self._move_out, pod, node, holding))

    def _move_in(self, pod: Pod, node: str, holding: _Holding) -> None:
        for book, grant in holding:
            book.changed(node, book.resource.reserve(pod, node, grant))
        self.moves += 1
        self._residents.add(pod, node)
        self._surroundings.count(pod, node, True)

    def _move_out(self, pod: Pod, node: str, holding: _Holding) -> None:
        for book, _ in reversed(holding):
            book.changed(node, book.resource.release(pod, node))
        self.moves += 1
        self._residents.remove(pod, node)
        self._surroundings.count(pod, node, False)
