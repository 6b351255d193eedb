"""A pod with some edits, which can be tried without placing it."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from allocator.analysis.what_if.editing import claim_specs, with_edited_spec, with_own_claims
from allocator.model.claims import ClaimSpec
from allocator.model.fixes import Fix, FixKind, PodEdit
from allocator.model.groups import Group
from allocator.model.pods import Container, Pod
from allocator.model.wording import listed
from allocator.scheduling import Attempt, NodeSet, Scheduler

_UNEDITED = PodEdit()
_MOST_VERDICTS = 20_000  # On amounts that pass the scheduler's filters, and that kubelet may yet refuse.


class Dial(NamedTuple):
    """An amount that a pod could ask less of, in steps from 1."""

    most: int  # One more is what the pod asked for.
    propose: Callable[["Draft", int], "Proposal"]


@dataclass(frozen=True, slots=True)
class Proposal:
    kind: FixKind
    words: str  # An instruction, in lower case and without a full stop.
    edit: PodEdit
    subject: str = ""  # If set, it supersedes an earlier proposal on the same subject.
    setting: tuple[Dial, int] | None = None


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
        steps = {step.subject or step.words: step for step in (*self.steps, proposal)}
        return Draft(self.scheduler, self.original, self.specs, self.edit.then(proposal.edit), tuple(steps.values()))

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

    def destination(self) -> str | None:
        attempt = self.attempt()
        return attempt.choice if attempt.grants is not None else None

    def setting(self, dial: Dial, amount: int) -> Proposal:
        return replace(dial.propose(self, amount), setting=(dial, amount))

    def largest(self, dial: Dial, most: int, node: str) -> Proposal | None:
        """The proposal for the largest amount up to `most` that fits on the node."""
        amount = self._highest(dial, min(most, dial.most), lambda draft: draft.fits_on(node))
        return self.setting(dial, amount) if amount else None

    def raised(self) -> "Draft":
        """A draft that is placed, with each of its amounts as high as any node allows."""
        draft = self
        for dial, amount in self._settings:
            draft = draft._raised(dial, amount)
        return draft

    def lowered_until(self, works: Callable[["Draft"], bool]) -> "Draft | None":
        """Itself if it works, or else with one of its amounts as high as does."""
        if works(self):
            return self
        for dial, amount in self._settings:
            if lower := self._highest(dial, amount - 1, works):
                return self._at(dial, lower)
        return None

    def _highest(self, dial: Dial, most: int, works: Callable[["Draft"], bool]) -> int:
        """Of the amounts from 1 to `most`, given that less never works worse. 0 if none works."""

        def fails(amount: int) -> bool:
            return not works(self._at(dial, amount))

        if most < 1 or not fails(most):
            return max(most, 0)
        return 0 if most == 1 or fails(1) else bisect_left(range(most), True, lo=2, key=fails) - 1

    @property
    def _settings(self) -> list[tuple[Dial, int]]:
        return [step.setting for step in self.steps if step.setting]

    def _raised(self, dial: Dial, amount: int) -> "Draft":
        """Each larger amount is put only to the nodes that took a smaller one. Mostly none takes the very next."""
        low, high = amount, dial.most + (len(self.steps) > 1)  # The other edits may be enough on another node.
        nodes, trying = self.scheduler.active, low + 1
        while low < high:
            if feasible := self._at(dial, trying).attempt(nodes).feasible:
                low, nodes = trying, feasible
            else:
                high = trying - 1
            trying = (low + high + 1) // 2
        amounts = range(low, amount, -1)[: max(4, _MOST_VERDICTS // len(self.scheduler.nodes.names))]
        drafts = (self._at(dial, each) for each in amounts)
        return next((draft for draft in drafts if draft.destination()), self)

    def _at(self, dial: Dial, amount: int) -> "Draft":
        """Back at what the pod asked for, the step is dropped."""
        proposal = self.setting(dial, amount)
        draft = self.then(proposal)
        if amount <= dial.most:
            return draft
        asked = {each.name: each.resources for each in containers_of(self.original)}
        edit = structs.replace(
            draft.edit,
            claims={name: spec for name, spec in draft.edit.claims.items() if spec != self.specs[name]},
            resources={name: each for name, each in draft.edit.resources.items() if each != asked[name]},
        )
        return replace(draft, edit=edit, steps=tuple(step for step in draft.steps if step is not proposal))


def containers_of(pod: Pod) -> tuple[Container, ...]:
    return *pod.spec.containers, *pod.spec.init_containers


def edited_group(scheduler: Scheduler, group: Group, members: Iterable[Pod], edit: PodEdit) -> Group:
    """With the edit made to those members, whose new claims are made known to the scheduler."""
    edited = {pod.key: Draft.of(scheduler, pod, edit).with_claims() for pod in members}

    def with_edited(each: Group) -> Group:
        own = tuple(edited.get(pod.key, pod) for pod in each.pods)
        return replace(each, pods=own, children=tuple(map(with_edited, each.children)))

    return with_edited(group)
