"""How much work fixes may take. The longer the queue, the less each pod gets, so that a large run stays quick."""

import math
from typing import NamedTuple

MOST_EXTRA_PODS = 12  # That a list may gain for the sake of the pods ahead. A longer one is no help.
_MOST_REPLAY_STEPS = 4_000
_THOROUGH_REPLAY_STEPS = 50_000
_THOROUGH_PARING_STEPS = 100_000


class Budget(NamedTuple):
    """For the fixes that make room. A step is a turn taken or a pod moved."""

    trials: int  # Of one search for pods to release.
    replay_steps: float  # For finding and confirming the releases that need no priority.
    steps: float  # For those and the searches at the front of the queue together.
    rival_steps: float = 0  # For counting the pods ahead that would take the room.
    paring_steps: float = 0  # For replays that show a list with such pods to be minimal.
    is_thorough: bool = False


def most_shapes(pending: int, nodes: int) -> int:
    """How many differently shaped pods get fixes."""
    return max(30 + pending // 100, 15_000 // max(pending, nodes, 1))


def room_budget(pending: int, shapes: int, turn_steps: int, is_thorough: bool) -> Budget:
    """`shapes` is the number of differently shaped pods that lack room, and `turn_steps` that of all turns."""
    trials = min(1_000, max(20, 10_000 // max(pending, 5 * shapes)))
    if is_thorough:
        rival_steps = max(2 * _THOROUGH_REPLAY_STEPS, 30 * turn_steps)
        return Budget(trials, _THOROUGH_REPLAY_STEPS, math.inf, rival_steps, _THOROUGH_PARING_STEPS, is_thorough)
    replay_steps = min(_MOST_REPLAY_STEPS, max(800, 240_000 // pending))
    return Budget(trials, replay_steps, max(900_000 // pending, 3 * pending), max(500, pending))
