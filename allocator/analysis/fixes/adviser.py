"""Fixes for the pods of a run, worked out once for each shape of pod and kept for as long as they hold."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from msgspec.structs import replace

from allocator.analysis.fixes.drafts import Draft
from allocator.analysis.fixes.edits import confirmed, edit_fixes
from allocator.analysis.fixes.release import DEFAULT_TRIALS, Released, ReleaseSearch, crowded, released
from allocator.analysis.fixes.wording import release_fix, subject
from allocator.analysis.what_if.pods import claim_specs
from allocator.model.base import to_json
from allocator.model.bitset import union
from allocator.model.fixes import Fix
from allocator.model.pods import Pod
from allocator.model.report import Notice, PodResult
from allocator.scheduling import Attempt, NodeSet, Scheduler

if TYPE_CHECKING:
    from allocator.scheduling.groups.cycle import Cycle
    from allocator.scheduling.groups.placer import Placer
    from allocator.scheduling.groups.survey import Shortfall

# One search for pods to release gets a share of the first, within these bounds.
TRIALS_OF_A_RUN = 10_000
FEWEST_TRIALS = 20
FEWEST_SHAPES = 30  # That get fixes. One more does for each hundred pending pods, so they add little to a run.
_MOST_RIVALS = 16
_NOT_SOUGHT = Notice(
    "fixes_not_sought",
    "So many differently shaped pods fail that fixes were sought only for the first. The option --all-fixes "
    "(allFixes) seeks them for all.",
)


@dataclass(slots=True)
class _Shape:
    """Pods that fail alike."""

    pods: list[Pod] = field(default_factory=list)
    near: NodeSet = 0  # Where other pods were in their way.
    code: str = ""
    turn: int = 0  # When its fixes were last known to hold.
    edits: list[Fix] = field(default_factory=list)
    found: Released | None = None
    release: Fix | None = None
    failures: int = 0  # How many pods had failed when its rivals were sought.


class Adviser:
    def __init__(self, scheduler: Scheduler, all_fixes: bool = False) -> None:
        self._scheduler = scheduler
        pending = sum(pod.is_pending for pod in scheduler.cluster.pods.values())
        self._trials = min(DEFAULT_TRIALS, max(FEWEST_TRIALS, TRIALS_OF_A_RUN // max(pending, 1)))
        self._most_shapes = math.inf if all_fixes else FEWEST_SHAPES + pending // 100
        self._shapes: dict[Hashable, _Shape] = {}
        self._first_users: dict[str, str] = {}  # By claim, of the pods that failed.
        self._failures = 0
        self._turn = 0  # Goes up whenever the cluster has changed between two failures.
        self._changed_in: dict[str, int] = {}
        self._mark = scheduler.mark()

    def advise(self, pod: Pod, result: PodResult) -> None:
        if pod.displaces:  # All else only fills the cluster, which what is remembered relies on.
            for shape in self._shapes.values():
                shape.code = ""
        if result.cause is None or result.outcome == "waiting":
            return
        self._note_changes()
        attempt = self._scheduler.attempt(pod)
        draft = Draft(self._scheduler, pod, claim_specs(self._scheduler.cluster, pod))
        key = _shape_of(draft, attempt)
        if key not in self._shapes and len(self._shapes) >= self._most_shapes:
            result.warnings.append(_NOT_SOUGHT)
            return
        shape = self._shapes.setdefault(key, _Shape())
        if shape.code != result.cause.code:
            self._work_out(shape, draft, attempt)
        elif shape.turn != self._turn:
            self._bring_up_to_date(shape, draft, attempt)
        if shape.release and not shape.release.ahead and shape.failures != self._failures:
            shape.release = self._with_rivals(shape.release, pod)
        shape.code, shape.turn, shape.failures = result.cause.code, self._turn, self._failures
        edits = [self._with_sharers(fix, pod) for fix in shape.edits]
        result.fixes = [*edits, shape.release] if shape.release else edits
        shape.pods.append(pod)
        self._failures += 1
        self._first_users |= {claim: pod.key for claim in pod.claim_keys if claim not in self._first_users}
        self._mark = self._scheduler.mark()  # Trials leave nothing changed.

    def advise_group(self, placer: "Placer", cycle: "Cycle", found: "list[Shortfall]") -> list[Fix]:
        from allocator.analysis.groups.fixes import group_fixes

        return group_fixes(placer, cycle, found)

    def _note_changes(self) -> None:
        changed, self._mark = self._scheduler.changed_since(self._mark), self._scheduler.mark()
        if changed:
            self._turn += 1
            self._changed_in |= dict.fromkeys(self._scheduler.nodes.names_in(changed), self._turn)

    def _work_out(self, shape: _Shape, draft: Draft, attempt: Attempt) -> None:
        refusals = attempt.refusals()
        shape.near = union(refusal.nodes for refusal in refusals if crowded(refusal))
        shape.edits = edit_fixes(draft, refusals)
        self._find_release(shape, draft.original, None)

    def _bring_up_to_date(self, shape: _Shape, draft: Draft, attempt: Attempt) -> None:
        edited = (Draft(draft.scheduler, draft.original, draft.specs, fix.edit) for fix in shape.edits if fix.edit)
        nodes = list(map(confirmed, edited))
        if all(nodes):
            shape.edits = [replace(fix, node=node) for fix, node in zip(shape.edits, nodes, strict=True)]
        else:
            shape.edits = edit_fixes(draft, attempt.refusals())
        if shape.release and shape.found:
            involved = (shape.release.node, *shape.release.moves.values())
            changed = {node for node in involved if self._changed_in.get(node, 0) > shape.turn}
            if attempt.minds_neighbours or attempt.choice or shape.release.node in changed:
                self._find_release(shape, draft.original, shape.found)
            elif changed:
                shape.release, shape.failures = self._release_fix(shape.found, draft.original), 0

    def _find_release(self, shape: _Shape, pod: Pod, earlier: Released | None) -> None:
        search = ReleaseSearch(self._scheduler, pod, trials=self._trials)
        found = shape.found = (earlier and search.again(earlier)) or search.run()
        shape.release, shape.failures = found and self._release_fix(found, pod), 0

    def _release_fix(self, found: Released, pod: Pod) -> Fix:
        scheduler = self._scheduler
        leaving = [located[0] for located in map(scheduler.locate, found.pods) if located]
        with released(scheduler, found.pods):
            scheduler.place(pod)
            return release_fix(scheduler, found, leaving)

    def _with_rivals(self, fix: Fix, pod: Pod) -> Fix:
        """The earlier pods would be tried again first, if the room came free in a real cluster."""
        scheduler, rivals = self._scheduler, []
        node = scheduler.nodes.only[fix.node]
        if candidates := list(islice(self._waiting_for(node), _MOST_RIVALS)):
            with released(scheduler, fix.release):
                for rival in candidates:
                    if scheduler.place(rival, node):
                        rivals.append(rival.key)
                        if scheduler.attempt(pod, node).grants is None:
                            words = f"{subject(rivals)} ahead in the queue, and would take the room first."
                            return replace(fix, message=f"{fix.message} {words}", ahead=tuple(rivals))
        return fix

    def _waiting_for(self, node: NodeSet) -> Iterator[Pod]:
        """The first pod of each shape, then the others."""
        shapes = list(islice((shape for shape in self._shapes.values() if shape.near & node), _MOST_RIVALS))
        yield from (pod for shape in shapes for pod in shape.pods[:1])
        yield from (pod for shape in shapes for pod in shape.pods[1:_MOST_RIVALS])

    def _with_sharers(self, fix: Fix, pod: Pod) -> Fix:
        edited = (entry for entry in pod.spec.resource_claims if fix.edit and entry.name in fix.edit.claims)
        ahead = [first for entry in edited if (first := self._first_users.get(pod.claim_key(entry) or ""))]
        if not ahead:
            return fix
        words = f"{ahead[0]} shares the claim and is ahead in the queue, so it would choose the devices."
        return replace(fix, message=f"{fix.message} {words}", ahead=tuple(ahead[:1]))


def _shape_of(draft: Draft, attempt: Attempt) -> Hashable:
    pod = draft.original
    spec = replace(pod.spec, resource_claims=(), priority=None, volumes=())
    neighbourly = (pod.namespace, pod.metadata.labels) if attempt.minds_neighbours else ()
    own = to_json((spec, draft.specs, neighbourly, pod.status.nominated_node_name))
    return own, attempt.hopeless, *(verdicts.need for verdicts in attempt.needs)
