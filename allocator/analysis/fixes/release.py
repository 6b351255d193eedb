"""The fewest pods whose release lets another one fit."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import NamedTuple

from allocator.model.causes import Closeness
from allocator.model.pods import Pod
from allocator.scheduling import Attempt, NodeSet, Refusal, Scheduler
from allocator.scheduling.refusals import distance

DEFAULT_TRIALS = 1_000
LARGEST_CHECKED_IN_FULL = 6  # A list this long has 62 proper subsets.

Keys = tuple[str, ...]


class Released(NamedTuple):
    pods: Keys
    node: str  # Where the pod then goes.
    fewest: bool  # Whether every shorter list of pods in its way was ruled out within the budget.


class _OutOfTrialsError(Exception):
    pass


def smallest_release(
    scheduler: Scheduler, pod: Pod, within: NodeSet | None = None, trials: int = DEFAULT_TRIALS
) -> Released | None:
    """No proper subset of the answer is enough. `trials` bounds the search for a shorter one. It changes nothing."""
    return ReleaseSearch(scheduler, pod, within, trials).run()


def crowded(refusal: Refusal) -> bool:
    """Whether it may be other pods that are in the way."""
    cause = refusal.cause
    return cause.closeness >= Closeness.OCCUPIED and cause.outcome in ("unschedulable", "rejected")


@contextmanager
def released(scheduler: Scheduler, keys: Iterable[str]) -> Iterator[None]:
    with scheduler.trial():
        for key in keys:
            scheduler.release(key)
        yield


class ReleaseSearch:
    def __init__(
        self,
        scheduler: Scheduler,
        pod: Pod,
        within: NodeSet | None = None,
        trials: int = 0,
        spared: Collection[str] = (),
    ) -> None:
        self._spared = spared
        self._scheduler = scheduler
        self._pod = pod
        self._within = within
        self._trials = trials
        self._is_too_hard = False  # A trial used up the whole search budget, as each further one might.
        self._best: tuple[Keys, str] | None = None
        attempt = scheduler.attempt(pod, within)
        self._groups = [refusal.nodes for refusal in attempt.refusals() if crowded(refusal)]
        # kubelet and HAMi choose greedily, so for them more room is not always better.
        self._is_erratic = attempt.minds_neighbours or any(
            each.resource.decided_by_kubelet or each.book.extender for each in attempt.needs
        )

    def run(self) -> Released | None:
        """A greedy list from each node first, then every shorter list."""
        try:
            hopeful = list(self._survey())
            for node, keys in hopeful:
                while self._length > 2 and (shorter := self._at_most(self._length - 1, keys, node, self._spend)):
                    self._offer(shorter, node)
        except _OutOfTrialsError:
            return self._answer(fewest=False)
        return self._answer(fewest=True)

    def again(self, earlier: Released) -> Released | None:
        """What is left of an earlier answer, if it is still enough. A cluster that fills up gains no shorter list."""
        if all(map(self._scheduler.locate, earlier.pods)) and self._is_enough(earlier.pods, earlier.node):
            if not self._is_erratic:
                return earlier
            self._offer(earlier.pods, earlier.node)
        return self._answer(earlier.fewest)

    @property
    def _length(self) -> int:
        return len(self._best[0]) if self._best else 0

    def _answer(self, fewest: bool) -> Released | None:
        if self._best is None:
            return None
        keys, _ = self._best
        with released(self._scheduler, keys):
            node = self._scheduler.attempt(self._pod, self._within).choice
        assert node
        return Released(tuple(sorted(keys)), node, fewest or len(keys) == 1)

    def _survey(self) -> Iterator[tuple[str, Keys]]:
        """Tries each pod alone, and then those that help most. One node of each group comes before any second."""
        rows = zip_longest(*map(self._scheduler.nodes.names_in, self._groups))
        for node in (node for row in rows for node in row if node):
            self._spend()
            keys = self._candidates(node)
            if not keys or not (self._is_erratic or self._is_enough(keys, node)):
                continue
            shortfalls = {}
            for key in keys:
                self._spend(is_urgent=self._best is None)
                with released(self._scheduler, [key]):
                    if self._fits(attempt := self._on(node)):
                        self._best = (key,), node
                        return
                    shortfalls[key] = min(map(distance, attempt.refusals()), default=(0, 0))
            keys = tuple(sorted(keys, key=shortfalls.__getitem__))
            shorter = keys[: self._length - 1] if self._best else keys
            if len(shorter) > 1 and self._is_enough(shorter, node):
                self._offer(shorter, node)
            yield node, keys

    def _offer(self, keys: Keys, node: str) -> None:
        """Takes as the best so far a part of a list that is enough, of which no part is."""
        keys = minimal_subset(keys, lambda part: self._is_enough(part, node))
        if self._is_erratic and 1 < len(keys) <= LARGEST_CHECKED_IN_FULL:
            while len(keys) > 1 and (part := self._at_most(len(keys) - 1, keys, node, lambda: None)):
                keys = part
        self._best = keys, node

    def _candidates(self, node: str) -> Keys:
        """The pods in the way there. Those that already run come first, since the others exist only in this run."""
        holders = dict.fromkeys(filter(self._scheduler.locate, self._on(node).holders(node)))
        keys = [key for key in holders if key not in self._spared]
        if self._pod.spec.affinity.pod_affinity.required:
            keys = self._sparing_company(keys, node)
        pods = self._scheduler.cluster.pods
        return tuple(sorted(keys, key=lambda key: (not (key in pods and pods[key].is_bound), key)))

    def _sparing_company(self, keys: Iterable[str], node: str) -> list[str]:
        """Leaves out the pods without which the pod's affinity would not be met."""
        spared = []
        with self._scheduler.trial():
            for key in keys:
                with self._scheduler.trial() as trial:
                    self._scheduler.release(key)
                    if all(refusal.cause.code != "pod_affinity" for refusal in self._on(node).refusals()):
                        trial.keep()
                        spared.append(key)
        return spared

    def _at_most(self, size: int, keys: Keys, node: str, spend: Callable[[], None]) -> Keys | None:
        """Depth first, so that each trial releases only one more pod."""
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
        """The scheduler may yet choose another node, whose kubelet refuses."""
        if on_node.grants is None:
            self._is_too_hard |= bool(on_node.undecided)
            return False
        return self._scheduler.attempt(self._pod, self._within).grants is not None

    def _spend(self, is_urgent: bool = False) -> None:
        self._trials -= 1
        if self._is_too_hard or (self._trials < 0 and not is_urgent):
            raise _OutOfTrialsError


def minimal_subset(keys: Keys, is_enough: Callable[[Keys], bool]) -> Keys:
    """Of keys that together are enough, preferring the first. Each one kept ends the shortest run that suffices."""
    kept: Keys = ()
    while keys and not (kept and is_enough(kept)):
        too_few, enough = 0, len(keys)
        while enough - too_few > 1:
            # After the first, the whole rest is usually needed.
            middle = enough - 1 if kept and enough == len(keys) else (too_few + enough) // 2
            too_few, enough = (too_few, middle) if is_enough((*kept, *keys[:middle])) else (middle, enough)
        kept, keys = (*kept, keys[enough - 1]), keys[: enough - 1]
    return kept
