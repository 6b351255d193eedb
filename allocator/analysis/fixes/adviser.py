"""Follows a run: finds edits for the pods that fail, once for each shape of pod, and notes those that lack room."""

import math
from collections import Counter
from collections.abc import Collection, Hashable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from allocator.analysis.fixes.budgets import most_shapes
from allocator.analysis.fixes.drafts import Draft
from allocator.analysis.fixes.edits import edit_if_emptied, find_edits, reconfirmed, sized_for_empty_nodes
from allocator.analysis.fixes.release import crowded_nodes
from allocator.model.base import to_json
from allocator.model.fixes import Fix
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult
from allocator.scheduling import Attempt, NodeSet, Options, Scheduler
from allocator.scheduling.options import DEFAULT_OPTIONS
from allocator.scheduling.pod_index import pod_index

if TYPE_CHECKING:
    from allocator.analysis.fixes.groups import GroupAdviser
    from allocator.scheduling.groups.cycle import Cycle
    from allocator.scheduling.groups.placer import Placer
    from allocator.scheduling.groups.survey import Shortfall

NOT_SOUGHT = Notice(
    "fixes_not_sought",
    "So many differently shaped pods fail that fixes were sought only for the first. The option --all-fixes "
    "(allFixes) seeks them for all.",
)


class Crowding(NamedTuple):
    """A pod may fit if other pods leave these nodes."""

    nodes: NodeSet
    edit: Fix | None = None  # What it needs as well.


class _Advice(NamedTuple):
    """What holds for every pod of one shape."""

    code: str  # Of their cause.
    edits: list[Fix]
    crowding: Crowding | None
    changes: int  # How often the cluster had changed when the edits were last confirmed.


class Adviser:
    def __init__(self, scheduler: Scheduler, options: Options = DEFAULT_OPTIONS, only: Collection[str] = ()) -> None:
        """`only` has the keys of the pods that fixes are wanted for, if that is not all."""
        self.shapes: dict[str, Hashable] = {}  # Of the pods that failed. Pods of one shape fail alike.
        self.crowded_out: dict[str, Crowding] = {}  # By pod.
        self._scheduler = scheduler
        self._options = options
        self._only = only
        self._pending = pod_index(scheduler.cluster).pending
        limit = most_shapes(len(self._pending), len(scheduler.cluster.nodes))
        self._most_shapes = math.inf if options.all_fixes or only else limit
        self._advice: dict[Hashable, _Advice] = {}
        self._group_adviser: GroupAdviser | None = None
        self._changes = 0
        self._moves = scheduler.moves

    def advise(self, pod: Pod, result: PodResult) -> None:
        if pod.displaces:  # What is remembered holds only while the cluster fills up.
            self._advice.clear()
            self._group_adviser = None
        if result.cause is None or result.outcome == "waiting":
            return
        if self._scheduler.moves != self._moves:
            self._changes += 1
        attempt = self._scheduler.attempt(pod)
        draft = Draft.of(self._scheduler, pod)
        shape = self.shapes[pod.key] = self._shape_of(draft, attempt)
        if self._only and pod.key not in self._only:
            return
        if shape in self._advice or len(self._advice) < self._most_shapes:
            advice = self._advice[shape] = self._current(self._advice.get(shape), result.cause.code, draft, attempt)
            result.fixes = list(advice.edits)
            if advice.crowding:
                self.crowded_out[pod.key] = advice.crowding
        else:
            result.warnings.append(NOT_SOUGHT)
        self._moves = self._scheduler.moves

    def advise_group(self, placer: "Placer", cycle: "Cycle", found: "list[Shortfall]") -> list[Fix]:
        from allocator.analysis.fixes.groups import GroupAdviser  # Most runs import nothing about groups.

        self._group_adviser = self._group_adviser or GroupAdviser(self._options)
        is_wanted = not self._only or any(pod.key in self._only for pod in cycle.queued)
        return self._group_adviser.fixes(placer, cycle, found) if is_wanted else []

    def _current(self, earlier: _Advice | None, code: str, draft: Draft, attempt: Attempt) -> _Advice:
        """The earlier advice for the pod's shape if it still holds, or else new advice."""
        edits = None
        if earlier and earlier.code == code:
            if earlier.changes == self._changes:
                return earlier
            edits = reconfirmed(draft, earlier.edits)
            if edits is not None and not attempt.minds_neighbours:
                return earlier._replace(edits=edits, changes=self._changes)
        refusals = attempt.refusals()
        partial = None
        if not edits:
            placed, partial = find_edits(draft, refusals)
            edits = [each.as_fix(each.destination() or "") for each in placed]
        crowding = None
        if nodes := crowded_nodes(refusals):
            crowding = Crowding(nodes)
        elif partial or not edits:
            edited = sized_for_empty_nodes(partial) if partial else edit_if_emptied(self._scheduler, draft.original)
            if edited:
                crowding = Crowding(crowded_nodes(edited.attempt().refusals()), edited.as_fix())
        return _Advice(code, edits, crowding, self._changes)

    def _shape_of(self, draft: Draft, attempt: Attempt) -> Hashable:
        pod = draft.original
        spec = replace(pod.spec, resource_claims=(), priority=None, priority_class_name="", volumes=())
        identity = (pod.namespace, pod.metadata.labels) if attempt.minds_neighbours else ()
        shared_claims = [key for key in pod.claim_keys if self._is_shared(key)]
        own = to_json((spec, draft.specs, identity, shared_claims, pod.status.nominated_node_name))
        return own, attempt.hopeless, *(verdicts.need for verdicts in attempt.needs)

    def _is_shared(self, key: str) -> bool:
        claim = self._scheduler.cluster.claims.get(key)
        return self._pending_users[key] > 1 or bool(claim and claim.status.allocation)

    @cached_property
    def _pending_users(self) -> Counter[str]:
        return Counter(key for pod in self._pending for key in pod.claim_keys)
