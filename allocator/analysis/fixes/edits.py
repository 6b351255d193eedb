"""Follows the causes of a pod's refusal to edits that place it."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from allocator.analysis.fixes.claim_edits import claim_proposals
from allocator.analysis.fixes.drafts import Draft, Proposal
from allocator.analysis.fixes.pod_edits import pod_proposals
from allocator.analysis.fixes.release import is_crowded, released
from allocator.analysis.what_if.pods import belongs_to_node
from allocator.dra.causes import NothingMatches
from allocator.model.causes import Cause, Closeness
from allocator.model.fixes import Fix
from allocator.model.pods import Pod
from allocator.scheduling import Refusal, Scheduler
from allocator.scheduling.causes import NodeTainted

_GROUPS_TRIED = 3
_MOST_STEPS = 3  # Edits in one fix, for a pod that has several faults.


class Edits(NamedTuple):
    fixes: list[Fix]
    partial: Fix | None = None  # If no single edit is enough, one after which the pod lacks only room.


def find_edits(draft: Draft, refusals: Sequence[Refusal]) -> Edits:
    """One fix of each kind at most, from the closest nodes that give one. Single edits are preferred to several."""
    fixes: dict[str, Fix] = {}
    unfinished: list[tuple[Draft, Refusal]] = []
    for refusal in _worth_trying(refusals):
        for proposal in _proposals(draft, refusal):
            if proposal.kind not in fixes:
                edited = draft.then(proposal)
                if fix := _confirmed_near(edited, refusal):
                    fixes[proposal.kind] = fix
                    if proposal.kind == "request":  # The rest are of this kind too, and each takes a search.
                        break
                else:
                    unfinished.append((edited, refusal))
    if fixes:
        return Edits(list(fixes.values()))
    partial = None
    for edited, refusal in unfinished[:_GROUPS_TRIED]:
        further = _further_edits(edited, refusal)
        partial = partial or further.partial
        if further.fixes:
            return Edits(further.fixes, partial)
    return Edits([], partial)


def edit_if_emptied(scheduler: Scheduler, pod: Pod) -> Fix | None:
    """An edit that would place the pod if the closest node with the hardware were emptied."""
    refusals = scheduler.attempt(pod).refusals()
    if not (refusals and refusals[0].node and refusals[0].cause.closeness >= Closeness.TOO_SMALL):
        return None
    node = refusals[0].node
    with released(scheduler, [each.key for each in scheduler.pods_on(node) if not belongs_to_node(each)]):
        refusals = scheduler.attempt(pod, scheduler.nodes.only[node]).refusals()
        fixes = find_edits(Draft.of(scheduler, pod), refusals).fixes if refusals else []
    return fixes[0] if fixes else None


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
    node = _destination(draft)
    return None if node is None else draft.as_fix(node)


def _further_edits(draft: Draft, origin: Refusal) -> Edits:
    """Goes on editing for as long as each edit uncovers another cause."""
    is_local = origin.node and origin.cause.outcome == "unschedulable"
    partial = None
    for _ in range(_MOST_STEPS - 1):
        refusals = draft.attempt(origin.nodes if is_local else None).refusals()
        if not refusals:
            break
        if partial is None and is_crowded(refusals[0]):
            partial = draft.as_fix()
        drafts = [draft.then(proposal) for proposal in _proposals(draft, refusals[0])]
        if not drafts:
            break
        for each in drafts:
            if fix := _confirmed_near(each, refusals[0]):
                return Edits([fix], partial)
        draft = drafts[0]
    return Edits([], partial)
