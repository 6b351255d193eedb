"""What the fixes that make room say."""

from collections.abc import Mapping, Sequence

from allocator.model.pods import Pod
from allocator.model.wording import listed


def release_message(leaving: Sequence[Pod], node: str, moves: Mapping[str, str], edits: str = "") -> str:
    keys = [pod.key for pod in leaving]
    is_there = any(pod.spec.node_name in ("", node) for pod in leaving)
    purpose = "to make room" if is_there else "so that it fits"
    action = _after(edits, f"release {listed(keys)} {purpose} on {node}")
    message = f"{action}. {_afterwards(len(keys), node, moves, only_pod=keys[0] if edits else 'It')}"
    if pending := [pod.key for pod in leaving if not pod.is_bound]:
        message += f" {listed(pending)} {'is' if len(pending) == 1 else 'are'} pending too, and would be placed first."
    return message


def group_release_message(keys: Sequence[str], where: str) -> str:
    return f"Release {listed(keys)} to make room {where}."


def priority_message(priority: int, leaving: Sequence[Pod], node: str, moves: Mapping[str, str], edits: str) -> str:
    if not leaving:
        action = _after(edits, f"give it a priority of {priority:,} or more")
        return f"{action}. {node} has room now, but pending pods ahead in the queue take it."
    keys = listed([pod.key for pod in leaving])
    action = _after(edits, f"release {keys}, and give this pod {_overtaking(priority)} that room on {node}")
    return f"{action}. {_afterwards(len(leaving), node, moves, only_pod=keys)}"


def group_priority_message(priority: int, keys: Sequence[str]) -> str:
    if not keys:
        return f"Give its members {_overtaking(priority)} their room."
    return f"Release {listed(keys)}, and give the group's members {_overtaking(priority)} that room."


def _overtaking(priority: int) -> str:
    return f"a priority of {priority:,} or more, so that no pod ahead in the queue takes"


def _after(edits: str, action: str) -> str:
    """The action as the start of a sentence, behind the edits if there are any."""
    return f"{edits}. Also {action}" if edits else f"{action[0].upper()}{action[1:]}"


def takers_message(keys: Sequence[str]) -> str:
    verbs = "is ahead in the queue and takes" if len(keys) == 1 else "are ahead in the queue and take"
    return f"The list is this long because {listed(keys)} {verbs} part of the room first."


def _afterwards(count: int, node: str, moves: Mapping[str, str], only_pod: str) -> str:
    """What becomes of the released pods."""
    if not moves:
        return f"{only_pod} would fit nowhere else." if count == 1 else "None of them would fit elsewhere."
    where = listed([f"what is left of {each}" if each == node else each for each in dict.fromkeys(moves.values())])
    if len(moves) == count:
        return f"{only_pod if count == 1 else 'They'} would fit again on {where}."
    return f"Only {listed(list(moves))} would fit again, on {where}."
