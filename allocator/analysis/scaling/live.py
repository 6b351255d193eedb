"""A scheduler, and a census that sees its hardware as it stands."""

from collections.abc import Iterable, Mapping, Sequence

from allocator.analysis.device_types import Census
from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.scheduling import Options, Scheduler
from allocator.scheduling.resources import standard_resources
from allocator.scheduling.verdicts import AnyResource


def scheduler_and_census(cluster: Cluster, options: Options, inactive: Iterable[str] = ()) -> tuple[Scheduler, Census]:
    live: list[AnyResource] = []

    def resources(cluster: Cluster, bound: Mapping[str, Sequence[Pod]], options: Options) -> list[AnyResource]:
        live.extend(standard_resources(cluster, bound, options))
        return live

    scheduler = Scheduler(cluster, options, inactive=inactive, resources=resources)
    return scheduler, Census(cluster, options.gates, live)
