"""The fewest pods whose release lets another one fit, on the cluster as the scheduler has it now."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from allocator.analysis.what_if.pods import belongs_to_node, unbound
from allocator.model.bitset import union
from allocator.model.causes import Closeness
from allocator.model.pods import Pod
from allocator.scheduling import Attempt, NodeSet, Refusal, Scheduler
from allocator.scheduling.causes import AffinityUnmet
from allocator.scheduling.refusals import distance

LARGEST_CHECKED_IN_FULL = 6  # A list this long has 62 proper subsets.

Keys = tuple[str, ...]


class Released(NamedTuple):
    pods: Keys
    fewest: bool  # Whether every shorter list of the pods in its way was ruled out.


class _OutOfTrialsError(Exception):
    pass


def smallest_release(scheduler: Scheduler, pod: Pod, trials: int, spared: Collection[str] = ()) -> Released | None:
    """A list of which no pod can be left out, without the `spared`. `trials` bounds the search for a shorter one."""
    return _Search(scheduler, pod, trials, spared).run()


def is_crowded(refusal: Refusal) -> bool:
    """Whether it may be other pods that are in the way."""
    cause = refusal.cause
    return cause.closeness >= Closeness.OCCUPIED and cause.outcome in ("unschedulable", "rejected")


def crowded_nodes(refusals: Iterable[Refusal]) -> NodeSet:
    """The nodes on which releasing pods may make room."""
    return union(refusal.nodes for refusal in refusals if is_crowded(refusal))


@contextmanager
def released(scheduler: Scheduler, keys: Iterable[str]) -> Iterator[None]:
    with scheduler.trial():
        for key in keys:
            scheduler.release(key)
        yield


def placed_again(scheduler: Scheduler, pods: Iterable[Pod]) -> dict[str, str]:
    """Places released pods as their controllers would make them again, and returns the nodes of those that fit."""
    return {pod.key: node for pod in pods if (node := scheduler.place(unbound(pod)))}


def pared(scheduler: Scheduler, keys: Keys, fits: Callable[[], bool]) -> Keys:
    """Of pods whose release makes `fits` true, a part that still does, preferring the first.

    Each half is pared while the other is released, so few pods move between trials. None of the result can be spared
    if more room is never worse, or if the result is all of `keys`.
    """
    if len(keys) < 2:
        return keys
    first, second = keys[: len(keys) // 2], keys[len(keys) // 2 :]
    with released(scheduler, first):
        second = () if fits() else pared(scheduler, second, fits)
    with released(scheduler, second):
        first = () if second and fits() else pared(scheduler, first, fits)
    return first + second


class _Search:
    def __init__(self, scheduler: Scheduler, pod: Pod, trials: int, spared: Collection[str]) -> None:
        self._scheduler = scheduler
        self._pod = pod
        self._trials = trials
        self._spared = spared
        self._is_too_hard = False  # A trial used up the whole search budget, as each further one might.
        self._best: Keys = ()
        attempt = scheduler.attempt(pod)
        self._node_groups = [refusal.nodes for refusal in attempt.refusals() if is_crowded(refusal)]
        self._may_be_rejected = any(each.resource.decided_by_kubelet for each in attempt.needs)
        # kubelet and HAMi choose greedily, and affinity wants company, so for them more room can be worse.
        has_extender = any(each.book.extender for each in attempt.needs)
        self._is_erratic = attempt.minds_neighbours or self._may_be_rejected or has_extender

    def run(self) -> Released | None:
        """A greedy list from each node first, then every shorter list."""
        try:
            for node, keys in self._survey():
                while len(self._best) > 2 and (shorter := self._at_most(len(self._best) - 1, keys, node, self._spend)):
                    self._keep(shorter, node)
            fewest = True
        except _OutOfTrialsError:
            fewest = len(self._best) == 1
        return Released(tuple(sorted(self._best)), fewest) if self._best else None

    def _survey(self) -> list[tuple[str, Keys]]:
        """The nodes on which room may be made, with the pods in the way there. It ends once one pod is enough."""
        hopeful = []
        for node in self._nodes():
            self._spend()
            keys = self._candidates(node)
            if not keys or not (self._is_erratic or self._is_enough(keys, node)):
                continue
            keys = self._most_helpful_first(keys, node)
            if len(self._best) == 1:
                return []
            shorter = keys[: len(self._best) - 1] if self._best else keys
            if len(shorter) > 1 and self._is_enough(shorter, node):
                self._keep(shorter, node)
            hopeful.append((node, keys))
        return hopeful

    def _nodes(self) -> Iterator[str]:
        """One node of each group, the closest first, before a second of any."""
        for row in zip_longest(*map(self._scheduler.nodes.names_in, self._node_groups)):
            yield from filter(None, row)

    def _candidates(self, node: str) -> Keys:
        """The pods in the way there. Those that already run come first, since the others exist only in this run."""
        is_running = {}
        for key in self._on(node).holders(node):
            located = self._scheduler.locate(key)
            if located and key not in self._spared and not belongs_to_node(located[0]):
                is_running[key] = located[0].is_bound
        keys = sorted(is_running, key=lambda key: (not is_running[key], key))
        return tuple(self._sparing_company(keys, node) if self._pod.spec.affinity.pod_affinity.required else keys)

    def _sparing_company(self, keys: Iterable[str], node: str) -> list[str]:
        """Leaves out the pods without which the pod's affinity would not be met."""
        others = []
        with self._scheduler.trial():
            for key in keys:
                with self._scheduler.trial() as trial:
                    self._scheduler.release(key)
                    if not any(isinstance(refusal.cause, AffinityUnmet) for refusal in self._on(node).refusals()):
                        trial.keep()
                        others.append(key)
        return others

    def _most_helpful_first(self, keys: Keys, node: str) -> Keys:
        """Releases each pod alone. If that is enough, it is the best list."""
        shortfalls = {}
        for key in keys:
            self._spend(is_urgent=not self._best)
            with released(self._scheduler, [key]):
                attempt = self._on(node)
                if self._fits(attempt):
                    self._best = (key,)
                    return self._best
                shortfalls[key] = min(map(distance, attempt.refusals()), default=(0, 0))
        return tuple(sorted(keys, key=shortfalls.__getitem__))

    def _keep(self, keys: Keys, node: str) -> None:
        """Pares down a list that is enough, and takes it as the best so far."""
        fits = partial(self._is_enough, (), node)
        longer, keys = keys, pared(self._scheduler, keys, fits)
        while self._is_erratic and LARGEST_CHECKED_IN_FULL < len(keys) < len(longer):
            longer, keys = keys, pared(self._scheduler, keys, fits)
        if self._is_erratic and len(keys) <= LARGEST_CHECKED_IN_FULL:
            while len(keys) > 1 and (part := self._at_most(len(keys) - 1, keys, node, spend=lambda: None)):
                keys = part
        self._best = keys

    def _at_most(self, size: int, keys: Keys, node: str, spend: Callable[[], None]) -> Keys | None:
        """Up to `size` of the keys that are enough. Depth first, so that each trial releases only one more pod."""
        for place, key in enumerate(keys):
            spend()
            with released(self._scheduler, [key]):
                if self._fits(self._on(node)):
                    return (key,)
                if size > 1 and (rest := self._at_most(size - 1, keys[place + 1 :], node, spend)):
                    return (key, *rest)
        return None

    def _is_enough(self, keys: Keys, node: str) -> bool:
        self._trials -= 1
        with released(self._scheduler, keys):
            return self._fits(self._on(node))

    def _on(self, node: str) -> Attempt:
        return self._scheduler.attempt(self._pod, self._scheduler.nodes.only[node])

    def _fits(self, on_node: Attempt) -> bool:
        if on_node.grants is None:
            self._is_too_hard |= bool(on_node.undecided)
            return False
        # The scheduler may yet choose another node, whose kubelet refuses.
        return not self._may_be_rejected or self._scheduler.attempt(self._pod).grants is not None

    def _spend(self, is_urgent: bool = False) -> None:
        self._trials -= 1
        if self._is_too_hard or (self._trials < 0 and not is_urgent):
            raise _OutOfTrialsError
