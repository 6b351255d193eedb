"""Follows the causes of a pod's refusal to edits that place it."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from msgspec.structs import replace

from allocator.analysis.fixes.claim_edits import claim_proposals
from allocator.analysis.fixes.drafts import Draft, Proposal
from allocator.analysis.fixes.pod_edits import pod_proposals
from allocator.analysis.fixes.release import is_crowded, released
from allocator.analysis.what_if.pods import belongs_to_node
from allocator.dra.causes import NothingMatches
from allocator.model.bitset import union
from allocator.model.causes import Cause, Closeness
from allocator.model.fixes import Fix
from allocator.model.pods import Pod
from allocator.scheduling import Refusal, Scheduler
from allocator.scheduling.causes import NodeTainted

_GROUPS_TRIED = 3
_EDITS_TRIED_ELSEWHERE = 4
_NODES_EMPTIED = 12
_INSTANCE_TYPE = "node.kubernetes.io/instance-type"
_MOST_STEPS = 3  # Edits in one fix, for a pod that has several faults.


class Edits(NamedTuple):
    placed: list[Draft]
    partial: Draft | None = None  # If no single edit is enough, one after which the pod lacks only room.


def find_edits(draft: Draft, refusals: Sequence[Refusal]) -> Edits:
    """One edit of each kind at most, found on the closest nodes and sized on all. Single edits are preferred."""
    placed: dict[str, Draft] = {}
    unfinished: list[tuple[Draft, Refusal]] = []
    for refusal in _worth_trying(refusals):
        for proposal in _proposals(draft, refusal):
            if proposal.kind not in placed:
                edited = draft.then(proposal)
                if _is_placed_near(edited, refusal):
                    placed[proposal.kind] = edited.raised()
                    if proposal.kind == "request":  # The rest are of this kind too, and each takes a search.
                        break
                else:
                    unfinished.append((edited, refusal))
    for edited, _ in unfinished[:_EDITS_TRIED_ELSEWHERE]:  # What the closest node has against it, another may not.
        kind = edited.steps[-1].kind
        if kind not in placed and (elsewhere := edited.lowered_until(lambda each: bool(each.destination()))):
            placed[kind] = elsewhere.raised()
    if placed:
        return Edits(list(placed.values()))
    partial = None
    for edited, refusal in unfinished[:_GROUPS_TRIED]:
        further = _further_edits(edited, refusal)
        partial = partial or further.partial
        if further.placed:
            return Edits(further.placed, partial)
    return Edits([], partial)


def edit_if_emptied(scheduler: Scheduler, pod: Pod) -> Draft | None:
    """An edit that would place the pod if the closest node with the hardware were emptied."""
    refusals = scheduler.attempt(pod).refusals()
    if not (refusals and refusals[0].node and refusals[0].cause.closeness >= Closeness.TOO_SMALL):
        return None
    node = refusals[0].node
    with _emptied(scheduler, [node]):
        refusals = scheduler.attempt(pod, scheduler.nodes.only[node]).refusals()
        placed = find_edits(Draft.of(scheduler, pod), refusals).placed if refusals else []
    return sized_for_empty_nodes(placed[0]) if placed else None


def sized_for_empty_nodes(draft: Draft) -> Draft:
    """For an edit that comes with a release: its amounts as high as any kind of node allows once it is emptied."""
    if not any(step.setting for step in draft.steps):
        return draft
    scheduler = draft.scheduler
    refusals = scheduler.attempt(draft.original).refusals()
    equipped = union(each.nodes for each in refusals if each.cause.closeness >= Closeness.TOO_SMALL)
    kinds: dict[Hashable, list[str]] = {}
    for name in scheduler.nodes.names_in(equipped or scheduler.active):
        node = scheduler.nodes.objects[name]
        kinds.setdefault((node.labels.get(_INSTANCE_TYPE), *node.status.allocatable.items()), []).append(name)
    one_of_each_first = filter(None, chain.from_iterable(zip_longest(*kinds.values())))
    with _emptied(scheduler, islice(one_of_each_first, _NODES_EMPTIED)):
        return draft.raised()


def _emptied(scheduler: Scheduler, nodes: Iterable[str]) -> AbstractContextManager[None]:
    return released(
        scheduler, [pod.key for node in nodes for pod in scheduler.pods_on(node) if not belongs_to_node(pod)]
    )


def reconfirmed(draft: Draft, fixes: Sequence[Fix]) -> list[Fix] | None:
    """The fixes of a like pod, with the nodes that this one would go to. None if any no longer holds."""
    confirmed = []
    for fix in fixes:
        node = fix.edit and Draft.of(draft.scheduler, draft.original, fix.edit).destination()
        if not node:
            return None
        confirmed.append(replace(fix, node=node))
    return confirmed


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


def _is_placed_near(draft: Draft, refusal: Refusal) -> bool:
    """To save asking every node, the one that refused it is asked first."""
    is_about_node = (
        refusal.node and refusal.cause.closeness > Closeness.EXCLUDED and refusal.cause.outcome == "unschedulable"
    )
    return (not is_about_node or draft.fits_on(refusal.node)) and draft.destination() is not None


def _further_edits(draft: Draft, origin: Refusal) -> Edits:
    """Goes on editing for as long as each edit uncovers another cause."""
    is_local = origin.node and origin.cause.outcome == "unschedulable"
    partial = None
    for _ in range(_MOST_STEPS - 1):
        refusals = draft.attempt(origin.nodes if is_local else None).refusals()
        if not refusals:
            break
        if partial is None and is_crowded(refusals[0]):
            partial = draft
        drafts = [draft.then(proposal) for proposal in _proposals(draft, refusals[0])]
        if not drafts:
            break
        for each in drafts:
            if each.destination():
                return Edits([each.raised()], partial)
        draft = drafts[0]
    return Edits([], partial)
