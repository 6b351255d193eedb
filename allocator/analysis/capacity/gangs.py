"""How large a gang of one shape of pod fits in one domain."""

from collections.abc import Mapping

from allocator.analysis.capacity.copies import Copies
from allocator.analysis.capacity.filling import one_by_one
from allocator.analysis.capacity.values import LargestGang
from allocator.model.progress import Progress
from allocator.scheduling import Scheduler


def gang_sizes(scheduler: Scheduler, copies: Copies, label: str, progress: Progress) -> dict[str, int]:
    """Each domain by itself, for copies that would compete across domains if they filled them all at once."""
    sizes = {}
    for name, nodes in scheduler.nodes.domains(label).nodes.items():
        with scheduler.trial():
            sizes[name] = one_by_one(scheduler, copies, progress, nodes).counts.total()
    return sizes


def largest_gang(label: str, sizes: Mapping[str, int]) -> LargestGang | None:
    """The nodes without the label, under "", are in no domain."""
    size = max((size for name, size in sizes.items() if name), default=0)
    domains = tuple(sorted(name for name in sizes if name and sizes[name] == size))
    return LargestGang(size, label, domains) if size else None
