"""Edits to a claim that an earlier pending pod uses too. That pod gets the edit first, and chooses the devices."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from allocator.analysis.fixes.replay import Queue
from allocator.analysis.what_if.editing import edited_objects
from allocator.model.base import to_json
from allocator.model.claims import ResourceClaim
from allocator.model.fixes import Fix, PodEdit
from allocator.model.pods import Pod
from allocator.model.report import PodResult, Report
from allocator.scheduling.simulation import Turn, pods_of

_MOST_TURNS = 2_000  # Taken again, for all such edits together.


class SharedEdit(NamedTuple):
    place: int
    pod: Pod
    result: PodResult
    fix: Fix
    sharer: str


def edits_behind_sharers(turns: Sequence[Turn], report: Report) -> list[SharedEdit]:
    failed = {result.name: result for result in report.pods if result.cause}
    first_users: dict[str, str] = {}
    found = []
    for place, turn in enumerate(turns):
        for pod in (pod for pod in pods_of(turn) if pod.key in failed):
            keys = {entry.name: pod.claim_key(entry) for entry in pod.spec.resource_claims}
            users = {name: first_users.setdefault(key, pod.key) for name, key in keys.items() if key}
            for fix in failed[pod.key].fixes:
                edited = fix.edit.claims if fix.edit and not fix.leaving else {}
                sharers = [
                    user for name, user in users.items() if name in edited and user not in (pod.key, *fix.members)
                ]
                if sharers:
                    found.append(SharedEdit(place, pod, failed[pod.key], fix, sharers[0]))
    return found


def confirm_shared_edits(queue: Queue, edits: Sequence[SharedEdit]) -> None:
    """Keeps those that place their pod when the queue runs again with the claim edited, and drops the others."""
    turns_left = _MOST_TURNS
    nodes: dict[bytes, dict[str, str]] = {}  # By the edited claims.
    for each in reversed(edits):  # A replay up to the last pod answers for those before it.
        claims = _edited_claims(queue, each)
        key = to_json(claims)
        if claims and key not in nodes and each.place < turns_left:
            turns_left -= each.place
            nodes[key] = _nodes_with(queue, claims, each.place)
        fixes = each.result.fixes
        if node := nodes.get(key, {}).get(each.pod.key):
            message = f"{each.fix.message} {each.sharer} shares the claim, and chooses the devices."
            fixes[fixes.index(each.fix)] = replace(each.fix, message=message, node=node, ahead=(each.sharer,))
        else:
            fixes.remove(each.fix)


def _edited_claims(queue: Queue, each: SharedEdit) -> list[ResourceClaim]:
    """Empty if the fix edits more than existing claims."""
    edit = each.fix.edit
    if edit is None or edit != PodEdit(claims=edit.claims):
        return []
    objects = edited_objects(queue.scheduler.cluster, each.pod, edit)
    claims = [item for item in objects if isinstance(item, ResourceClaim)]
    return claims if len(claims) == len(edit.claims) else []


def _nodes_with(queue: Queue, claims: Sequence[ResourceClaim], place: int) -> dict[str, str]:
    scheduler = queue.scheduler
    for claim in claims:
        scheduler.define(claim)
    with queue.without(()) as replay:
        replay.advance(place + 1)
    for claim in claims:
        scheduler.define(scheduler.cluster.claims[claim.key])
    return replay.nodes
