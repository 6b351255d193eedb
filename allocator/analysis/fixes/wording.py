"""What the fixes that make room say."""

from collections.abc import Mapping, Sequence

from allocator.model.pods import Pod
from allocator.model.wording import counted, listed


def release_message(leaving: Sequence[Pod], node: str, moves: Mapping[str, str]) -> str:
    keys = [pod.key for pod in leaving]
    is_there = any(pod.spec.node_name in ("", node) for pod in leaving)
    purpose = "to make room" if is_there else "so that it fits"
    message = f"Release {listed(keys)} {purpose} on {node}. {_afterwards(len(keys), node, moves)}"
    if pending := [pod.key for pod in leaving if not pod.is_bound]:
        who = listed(pending) if len(pending) < len(keys) else "It" if len(keys) == 1 else "They"
        message += f" {who} {'is' if len(pending) == 1 else 'are'} pending too, and would take the room first."
    return message


def group_release_message(keys: Sequence[str], where: str) -> str:
    return f"Release {listed(keys)} to make room {where}."


def priority_message(priority: int, leaving: Sequence[Pod], node: str, moves: Mapping[str, str]) -> str:
    if not leaving:
        return f"Give it a priority of {priority:,} or more, so that it gets the room on {node} before the pods ahead."
    keys = listed([pod.key for pod in leaving])
    afterwards = _afterwards(len(leaving), node, moves, only_pod=keys)
    return f"Release {keys}, and give this pod {_overtaking(priority)} that room on {node}. {afterwards}"


def rivals_message(number: int, is_complete: bool) -> str:
    """Why a priority comes with no release. Empty if the pods ahead are not the reason."""
    pods = f"{'' if is_complete else 'at least '}{counted(number, 'pod')}"
    taking = f"Without the priority, {pods} ahead of it would take the room{', one after another' * (number > 1)}."
    further = "The option --all-fixes (allFixes) looks further for a release."
    return " ".join([taking] * bool(number) + [further] * (not is_complete))


def group_priority_message(priority: int, keys: Sequence[str]) -> str:
    if not keys:
        return f"Give its members {_overtaking(priority)} their room."
    return f"Release {listed(keys)}, and give the group's members {_overtaking(priority)} that room."


def _overtaking(priority: int) -> str:
    return f"a priority of {priority:,} or more, so that no pod ahead in the queue takes"


def takers_message(keys: Sequence[str]) -> str:
    verbs = "is ahead in the queue and takes" if len(keys) == 1 else "are ahead in the queue and take"
    return f"The list is this long because {listed(keys)} {verbs} part of the room first."


def _afterwards(count: int, node: str, moves: Mapping[str, str], only_pod: str = "It") -> str:
    """What becomes of the released pods."""
    if not moves:
        return f"{only_pod} would fit nowhere else." if count == 1 else "None of them would fit elsewhere."
    where = listed([f"what is left of {each}" if each == node else each for each in dict.fromkeys(moves.values())])
    if len(moves) == count:
        return f"{only_pod if count == 1 else 'They'} would fit again on {where}."
    return f"Only {listed(list(moves))} would fit again, on {where}."
