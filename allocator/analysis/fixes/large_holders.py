"""The running pods whose release makes room for several pods of a shape, and so may spare several rivals."""

from itertools import islice

from allocator.analysis.capacity.copies import Copies
from allocator.analysis.fixes.release import Keys, released
from allocator.analysis.fixes.replay import Goal
from allocator.analysis.what_if.pods import belongs_to_node
from allocator.scheduling import Scheduler

_NODES_COMPARED = 100
_MOST_COPIES = 32  # Placed on a node at a time.


def large_holders(scheduler: Scheduler, goal: Goal) -> Keys:
    """Those that make the most room first."""
    copies = Copies(scheduler.cluster, goal.pod, share_claims=False)
    for template in copies.templates:
        scheduler.define(template)

    def fill(node: str, first: int) -> int:
        placed = 0
        while placed < _MOST_COPIES and scheduler.place(copies[first + placed], scheduler.nodes.only[node]):
            placed += 1
        return placed

    gains = {}
    for node in islice(scheduler.nodes.names_in(goal.nodes), _NODES_COMPARED):
        holders = [pod.key for pod in scheduler.pods_on(node) if not belongs_to_node(pod)]
        with scheduler.trial():
            placed = fill(node, 0)
            for key in holders if placed < _MOST_COPIES else ():
                with released(scheduler, [key]):
                    gains[key] = fill(node, placed)
    return tuple(sorted((key for key in gains if gains[key] > 1), key=lambda key: (-gains[key], key)))
