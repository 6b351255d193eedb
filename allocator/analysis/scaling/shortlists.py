"""Scheduling that stops asking a node for devices once it has refused them.

A simulation asks again after every change, since a cause gives the numbers of the moment. A plan needs only to know
where pods go, and a node that takes more pods has no more devices to give.
"""

from collections import defaultdict
from collections.abc import Hashable

from allocator.dra.needs import DeviceNeed
from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.model.report import PodResult
from allocator.scheduling import NodeSet, Scheduler


class Shortlists:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._refusing_at_start: defaultdict[Hashable, NodeSet] = defaultdict(int)  # By need. It holds for every run.
        self._shares_pools = _shares_pools(scheduler.cluster)
        self.restart()

    def restart(self) -> None:
        """To be called when the scheduler is back at the cluster as it is."""
        self._refusing = self._refusing_at_start.copy()
        self._changed: NodeSet = 0
        self._mark = self._scheduler.mark()

    def schedule(self, pod: Pod) -> PodResult:
        """As `Scheduler.schedule`, except that a pod that finds no node may get no cause."""
        shortlist = None if pod.spec.scheduling_gates else self._shortlist(pod)
        if shortlist is None:
            return self._scheduler.schedule(pod)
        if shortlist and (result := self._scheduler.schedule(pod, shortlist)).outcome != "unschedulable":
            return result
        return PodResult(pod.key, "unschedulable")

    def _shortlist(self, pod: Pod) -> NodeSet | None:
        """The nodes that have the pod's devices; None if every node must be heard."""
        scheduler = self._scheduler
        attempt = scheduler.attempt(pod)
        verdicts = next((each for each in attempt.needs if _refusals_last(each.need)), None)
        if verdicts is None or attempt.hopeless:
            return None
        asked = attempt.open & ~self._refusing[verdicts.need]
        if verdicts.unsettled(asked):
            return None
        fitting = verdicts.fitting(asked)
        if refusing := asked & ~fitting:
            self._changed |= scheduler.changed_since(self._mark)
            self._mark = scheduler.mark()
            self._refusing[verdicts.need] |= refusing
            if not (self._shares_pools and self._changed):  # A pod can then take devices from any node.
                self._refusing_at_start[verdicts.need] |= refusing & ~self._changed
        return fitting


def _refusals_last(need: Hashable) -> bool:
    """Whether it is a need for devices, and not for all of them: that asks for fewer as shared ones fill up."""
    if not isinstance(need, DeviceNeed):
        return False
    return not any(wish.wants_all for claim in need.claims for wishes in claim.requests for wish in wishes)


def _shares_pools(cluster: Cluster) -> bool:
    """Whether some pool of devices is not that of a single node."""
    specs = [item.spec for item in cluster.slices.values() if item.spec.devices]
    homes = {(spec.driver, spec.pool.name, spec.node_name) for spec in specs}
    return not all(node for _, _, node in homes) or len({(driver, pool) for driver, pool, _ in homes}) < len(homes)
