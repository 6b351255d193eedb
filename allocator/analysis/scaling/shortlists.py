"""Scheduling that stops asking a node for devices once it has refused them.

A simulation asks again after every change, since a cause gives the numbers of the moment. A plan needs only to know
where pods go, and a node that takes more pods has no more devices to give.
"""

from collections import defaultdict
from collections.abc import Hashable

from allocator.dra.needs import DeviceNeed
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.scheduling import NodeSet, Scheduler


class Shortlists:
    """For one pass over the queue, in which no pod is released."""

    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._refusing: defaultdict[Hashable, NodeSet] = defaultdict(int)  # By need.

    def schedule(self, pod: Pod) -> PodResult:
        """As `Scheduler.schedule`, except that a pod that finds no node may get no cause."""
        shortlist = None if pod.spec.scheduling_gates or not pod.spec.resource_claims else self._shortlist(pod)
        if shortlist is None:
            return self._scheduler.schedule(pod)
        if shortlist and (result := self._scheduler.schedule(pod, shortlist)).outcome != "unschedulable":
            return result
        return PodResult(pod.key, "unschedulable")

    def _shortlist(self, pod: Pod) -> NodeSet | None:
        """The nodes that have the pod's devices; None if every node must be asked."""
        attempt = self._scheduler.attempt(pod)
        verdicts = next((each for each in attempt.needs if _refusals_last(each.need)), None)
        if verdicts is None or attempt.hopeless:
            return None
        asked = attempt.open & ~self._refusing[verdicts.need]
        if verdicts.unsettled(asked):
            return None
        fitting = verdicts.fitting(asked)
        self._refusing[verdicts.need] |= asked & ~fitting
        return fitting


def _refusals_last(need: Hashable) -> bool:
    """Whether it is a need for devices, and not for all of them: that asks for fewer as shared ones fill up."""
    if not isinstance(need, DeviceNeed):
        return False
    return not any(wish.wants_all for claim in need.claims for wishes in claim.requests for wish in wishes)
