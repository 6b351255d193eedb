"""Follows the causes of a pod's refusal to edits that place it."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from msgspec.structs import replace

from allocator.analysis.fixes.claim_edits import claim_proposals
from allocator.analysis.fixes.drafts import Draft, Proposal
from allocator.analysis.fixes.pod_edits import pod_proposals
from allocator.dra.causes import NothingMatches
from allocator.model.causes import Cause, Closeness
from allocator.model.fixes import Fix
from allocator.model.wording import listed
from allocator.scheduling import Refusal
from allocator.scheduling.causes import NodeTainted

_GROUPS_TRIED = 3
_MOST_STEPS = 3  # Edits in one fix, for a pod that has several faults.


def edit_fixes(draft: Draft, refusals: Sequence[Refusal]) -> list[Fix]:
    """One of each kind at most, from the closest nodes that give one. Single edits are preferred to several."""
    fixes: dict[str, Fix] = {}
    unfinished: list[tuple[Draft, Refusal]] = []
    for refusal in _worth_trying(refusals):
        for proposal in _proposals(draft, refusal):
            if proposal.kind not in fixes:
                edited = draft.then(proposal)
                if fix := _confirmed_near(edited, refusal):
                    fixes[proposal.kind] = fix
                else:
                    unfinished.append((edited, refusal))
    if fixes:
        return list(fixes.values())
    for edited, refusal in unfinished[:_GROUPS_TRIED]:
        if fix := _finished(edited, refusal):
            return [fix]
    return []


def reconfirmed(draft: Draft, fixes: Sequence[Fix]) -> list[Fix] | None:
    """The fixes of a like pod, with the nodes that this one would go to. None if any no longer holds."""
    confirmed = []
    for fix in fixes:
        node = fix.edit and _destination(Draft.of(draft.scheduler, draft.original, fix.edit))
        if not node:
            return None
        confirmed.append(replace(fix, node=node))
    return confirmed


def _destination(draft: Draft) -> str | None:
    attempt = draft.attempt()
    return attempt.choice if attempt.grants is not None else None


def _worth_trying(refusals: Sequence[Refusal]) -> Iterator[Refusal]:
    """The closest nodes, then the closest for each other kind of cause that have the hardware, then tainted nodes."""
    first, *rest = refusals
    yield first
    by_kind: dict[type[Cause], Refusal] = {}
    for each in rest:
        if each.cause.closeness >= Closeness.TOO_SMALL and type(each.cause) not in (type(first.cause), NothingMatches):
            by_kind.setdefault(type(each.cause), each)
    yield from sorted(by_kind.values(), key=lambda each: -each.cause.closeness)[: _GROUPS_TRIED - 1]
    yield from islice((each for each in rest if isinstance(each.cause, NodeTainted)), _GROUPS_TRIED)


def _proposals(draft: Draft, refusal: Refusal) -> Iterator[Proposal]:
    cause: Cause = refusal.explain()
    if cause.outcome == "undecided":  # Each variant could take the whole budget again.
        return iter(())
    return chain(claim_proposals(draft, cause, refusal.node), pod_proposals(draft, cause, refusal.node))


def _confirmed_near(draft: Draft, refusal: Refusal) -> Fix | None:
    """The draft as a fix, if it is placed. To save asking every node, the one that refused it is asked first."""
    is_about_node = (
        refusal.node and refusal.cause.closeness > Closeness.EXCLUDED and refusal.cause.outcome == "unschedulable"
    )
    if is_about_node and not draft.fits_on(refusal.node):
        return None
    if (node := _destination(draft)) is None:
        return None
    words = listed([step.words for step in draft.steps])
    return Fix(message=f"{words[0].upper()}{words[1:]}.", kind=draft.steps[0].kind, node=node, edit=draft.edit)


def _finished(draft: Draft, origin: Refusal) -> Fix | None:
    """Goes on editing for as long as each edit uncovers another cause."""
    is_local = origin.node and origin.cause.outcome == "unschedulable"
    for _ in range(_MOST_STEPS - 1):
        refusals = draft.attempt(origin.nodes if is_local else None).refusals()
        drafts = [draft.then(proposal) for refusal in refusals[:1] for proposal in _proposals(draft, refusal)]
        if not drafts:
            return None
        for each in drafts:
            if fix := _confirmed_near(each, refusals[0]):
                return fix
        draft = drafts[0]
    return None
