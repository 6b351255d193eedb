"""How much work fixes may take. The longer the queue, the less each pod gets, so that a large run stays quick."""

import math
from typing import NamedTuple

_MOST_REPLAY_STEPS = 4_000
_THOROUGH_REPLAY_STEPS = 50_000


class Budget(NamedTuple):
    """For the fixes that make room. A step is a turn taken or a pod moved."""

    trials: int  # Of one search for pods to release.
    replay_steps: float  # For finding and confirming the releases that need no priority.
    steps: float  # For those and the searches at the front of the queue together.


def most_shapes(pending: int, nodes: int) -> int:
    """How many differently shaped pods get fixes."""
    return max(30 + pending // 100, 15_000 // max(pending, nodes, 1))


def room_budget(pending: int, shapes: int, is_thorough: bool) -> Budget:
    """`shapes` is the number of differently shaped pods that lack room."""
    trials = min(1_000, max(20, 10_000 // max(pending, 5 * shapes)))
    if is_thorough:
        return Budget(trials, _THOROUGH_REPLAY_STEPS, math.inf)
    replay_steps = min(_MOST_REPLAY_STEPS, max(800, 240_000 // pending))
    return Budget(trials, replay_steps, max(900_000 // pending, 3 * pending))
