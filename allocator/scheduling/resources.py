"""The kinds of resource that a run knows."""

from collections.abc import Mapping, Sequence

from allocator.cpu import CpuResource
from allocator.dra import DeviceResource, extended_resource_classes
from allocator.dra.ordering import parse_ordering
from allocator.model.cluster import Cluster
from allocator.model.pods import Pod
from allocator.scheduling.options import Options
from allocator.scheduling.plain import PlainResource
from allocator.scheduling.ports import PortResource
from allocator.scheduling.verdicts import AnyResource
from allocator.sharing import CardResource


def standard_resources(cluster: Cluster, bound: Mapping[str, Sequence[Pod]], options: Options) -> list[AnyResource]:
    """In the order in which they filter, reserve and record."""
    cards = CardResource(cluster)
    devices = DeviceResource(
        cluster,
        options.gates,
        steps=options.search_steps,
        ordering=parse_ordering(options.order),
        served_elsewhere=cards.served,
        bound=bound,
    )
    classes = extended_resource_classes(cluster, options.gates)
    plain = PlainResource(cluster, bound, options.scoring, served_by_classes=classes, served_by_extender=cards.served)
    return [PortResource(bound), plain, devices, cards, CpuResource(cluster)]
