"""Picks the CPUs that kubelet's static policy would."""

from collections.abc import Iterable
from dataclasses import dataclass

from allocator.cpu.layout import Layout
from allocator.cpu.packed import take_packed
from allocator.cpu.shares import Split, as_overwritten, best_choice, search_hangs
from allocator.cpu.trace import Quirk, Trace
from allocator.model.wording import counted


class KubeletHangsError(Exception):
    """kubelet would loop forever on this request."""


@dataclass(frozen=True, slots=True)
class CpuOptions:
    """The static policy's options."""

    full_pcpus_only: bool = False
    distribute_cpus_across_numa: bool = False
    prefer_align_cpus_by_uncorecache: bool = False
    distribute_cpus_across_cores: bool = False
    align_by_socket: bool = False
    strict_cpu_reservation: bool = False

    @classmethod
    def named(cls, names: Iterable[str]) -> "CpuOptions":
        return cls(**{name.replace("-", "_"): True for name in names})


NO_OPTIONS = CpuOptions()


def take_cpus(layout: Layout, free: int, count: int, options: CpuOptions, trace: Trace | None = None) -> int | None:
    """None where kubelet fails. Raises KubeletHangsError where it would never answer."""
    free &= layout.cpus
    spread = options.distribute_cpus_across_cores
    if not options.distribute_cpus_across_numa:
        by_uncore = options.prefer_align_cpus_by_uncorecache
        return take_packed(layout, free, count, trace, spread=spread, by_uncore=by_uncore)
    group = layout.threads if options.full_pcpus_only else 1
    if 0 < count <= free.bit_count() and count % group == 0:
        nodes = list(dict.fromkeys(layout.numa_order(free)))
        if split := _narrowest_split(layout, [(layout.numa[node] & free).bit_count() for node in nodes], count, group):
            return _take_split(layout, free, nodes, split, spread, trace)
    return take_packed(layout, free, count, trace, spread=spread)


def _narrowest_split(layout: Layout, free: list[int], count: int, group: int) -> Split | None:
    groups_per_node = -(-layout.cpus.bit_count() // (group * len(layout.numa)))
    widths = range(-(-count // (group * groups_per_node)), min(count // group, len(free)) + 1)
    splits = (Split(free, count, group, width) for width in widths)
    return next((split for split in splits if split.is_feasible), None)


def _take_split(
    layout: Layout, free: int, nodes: list[int], split: Split, spread: bool, trace: Trace | None
) -> int | None:
    best = best_choice(split)
    if search_hangs(split, best):
        raise KubeletHangsError
    used = as_overwritten(split, best)
    purpose = trace.purpose if trace else ""
    taken = total = 0

    def take(position: int, count: int, part: str) -> None:
        nonlocal taken, total
        if trace:
            trace.purpose = f"{purpose} NUMA node {nodes[position]} gives {counted(count, 'CPU')} {part}.".lstrip()
        cpus = take_packed(layout, layout.numa[nodes[position]] & free & ~taken, count, trace, spread=spread) or 0
        taken |= cpus
        total += cpus.bit_count()

    for position in used.nodes:
        take(position, split.share, "as its even share" if split.width > 1 else "alone, which keeps the best balance")
    remaining = split.extra_groups
    while remaining:
        left = free & ~taken
        able = [at for at in used.givers if (layout.numa[nodes[at]] & left).bit_count() >= split.group][:remaining]
        if not able:
            raise KubeletHangsError
        for position in able:
            take(position, split.group, "of the remainder")
        remaining -= len(able)
    if trace:
        trace.purpose = purpose
        if (used.nodes, used.givers[: split.extra_groups]) != (best.nodes, best.givers[: split.extra_groups]):
            trace.quirks.add(Quirk.COMBINATION_OVERWRITE)
    return taken if total == split.count else None
