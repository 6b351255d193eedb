"""What a fix that releases pods says."""

from collections.abc import Sequence

from allocator.analysis.fixes.release import Keys, Released
from allocator.analysis.what_if.pods import belongs_to_node, unbound
from allocator.model.fixes import Fix
from allocator.model.pods import Pod
from allocator.model.wording import listed
from allocator.scheduling import Scheduler


def release_fix(scheduler: Scheduler, found: Released, leaving: Sequence[Pod]) -> Fix:
    """Within a trial in which they have left and the pod has been placed. It places them again where it can."""
    placed = ((each.key, scheduler.place(unbound(each))) for each in leaving if not belongs_to_node(each))
    moves = {key: node for key, node in placed if node}
    is_there = any(each.spec.node_name in ("", found.node) for each in leaving)
    purpose = "to make room" if is_there else "so that it fits"
    message = f"Release {listed(found.pods)} {purpose} on {found.node}. {_afterwards(found, moves)}."
    if new := [each.key for each in leaving if not each.is_bound]:
        message += f" {subject(new)} pending too, and would be placed first."
    return Fix(message=message, kind="release", node=found.node, release=found.pods, fewest=found.fewest, moves=moves)


def group_release_message(keys: Keys, where: str) -> str:
    return f"Release {listed(keys)} to make room {where}."


def subject(keys: Sequence[str]) -> str:
    return f"{listed(keys)} {'is' if len(keys) == 1 else 'are'}"


def _afterwards(found: Released, moves: dict[str, str]) -> str:
    keys = found.pods
    if not moves:
        return "It would fit nowhere else" if len(keys) == 1 else "None of them would fit elsewhere"
    where = listed(
        [f"what is left of {node}" if node == found.node else node for node in dict.fromkeys(moves.values())]
    )
    if len(moves) == len(keys):
        return f"{'It' if len(keys) == 1 else 'They'} would fit again on {where}"
    return f"Only {listed(list(moves))} would fit again, on {where}"
