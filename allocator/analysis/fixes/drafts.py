"""A pod with some edits, which can be tried without placing it."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

from allocator.analysis.what_if.editing import claim_specs, with_edited_spec, with_own_claims
from allocator.model.claims import ClaimSpec
from allocator.model.fixes import Fix, FixKind, PodEdit
from allocator.model.pods import Pod
from allocator.model.wording import listed
from allocator.scheduling import Attempt, NodeSet, Scheduler

_UNEDITED = PodEdit()


@dataclass(frozen=True, slots=True)
class Proposal:
    kind: FixKind
    words: str  # An instruction, in lower case and without a full stop.
    edit: PodEdit
    subject: str = ""  # If set, it supersedes an earlier proposal on the same subject.


@dataclass(frozen=True, slots=True)
class Draft:
    scheduler: Scheduler
    original: Pod
    specs: dict[str, ClaimSpec]  # Of the original's claims.
    edit: PodEdit = _UNEDITED
    steps: tuple[Proposal, ...] = ()

    @classmethod
    def of(cls, scheduler: Scheduler, pod: Pod, edit: PodEdit | None = None) -> "Draft":
        return cls(scheduler, pod, claim_specs(scheduler.cluster, pod), edit or _UNEDITED)

    @property
    def pod(self) -> Pod:
        """Without the edits to its claims."""
        return with_edited_spec(self.original, self.edit)

    @property
    def claims(self) -> dict[str, ClaimSpec]:
        return self.specs | self.edit.claims

    def as_fix(self, node: str = "") -> Fix:
        words = listed([step.words for step in self.steps])
        return Fix(message=f"{words[0].upper()}{words[1:]}.", kind=self.steps[0].kind, node=node, edit=self.edit)

    def then(self, proposal: Proposal) -> "Draft":
        steps = (step for step in self.steps if not step.subject or step.subject != proposal.subject)
        return Draft(self.scheduler, self.original, self.specs, self.edit.then(proposal.edit), (*steps, proposal))

    def with_claims(self) -> Pod:
        """With all of the edits. Its new claims are made known to the scheduler."""
        pod, templates = with_own_claims(self.pod, self.edit.claims)
        for template in templates:
            self.scheduler.define(template)
        return pod

    def attempt(self, within: NodeSet | None = None) -> Attempt:
        return self.scheduler.attempt(self.with_claims(), within)

    def fits_on(self, node: str) -> bool:
        return self.attempt(self.scheduler.nodes.only[node]).grants is not None

    def largest(self, most: int, propose: Callable[[int], Proposal], node: str) -> Proposal | None:
        """The proposal for the largest amount up to `most` that fits, given that less never fits worse."""

        def fits(amount: int) -> bool:
            return self.then(propose(amount)).fits_on(node)

        if most < 1:
            return None
        if fits(most):
            return propose(most)
        if most == 1 or not fits(1):
            return None
        too_much = bisect_left(range(most), True, lo=2, key=lambda amount: not fits(amount))
        return propose(too_much - 1)
