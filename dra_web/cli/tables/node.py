"""One node: its facts, who holds what in each NUMA node, and its slices."""

import sys
from collections.abc import Iterator, Sequence

from allocator.analysis.node_usage import NodeUsage, NumaUsage
from allocator.analysis.occupancy import NodeView
from allocator.dra.inventory import PoolView, SliceView
from allocator.model.wording import counted, some_of
from dra_web.cli.tables.lines import Cell, Line, hint, indented, labelled, line, print_sections, table

_DEVICES_SHOWN = 12
_MEANINGS = {
    "blocked": "other partitions use the counters that it needs",
    "unavailable": "it is unhealthy, or its pool is not complete",
    "unpublished": "it is in a topology file, but no driver offers it",
}


def print_node(view: NodeView, usage: NodeUsage, *, in_full: bool) -> None:
    shown = sys.maxsize if in_full else _DEVICES_SHOWN
    print_sections(
        _facts(view),
        *(_numa_node(numa, shown) for numa in usage.numa_nodes),
        _slices(usage.pools, shown),
        _notes(view, usage, shown),
    )


def _facts(view: NodeView) -> Iterator[Line]:
    machine, kubelet, pinning = view.facts.machine, view.facts.kubelet, view.pinning
    yield line((view.node.name, "bold"), ("" if view.summary.schedulable else "  cordoned or not ready", "red"))
    if machine and machine.cpus:
        sockets = counted(len({cpu.socket for cpu in machine.cpus}), "socket")
        cores = counted(len({cpu.core for cpu in machine.cpus}), "core")
        yield labelled("  machine", f"{sockets}, {cores}, {counted(len(machine.cpus), 'CPU')}")
    if kubelet:
        options = [f"{name}={value}" for name, value in kubelet.cpu_manager_policy_options.items()]
        yield labelled("  CPU policy", ", ".join([view.facts.cpu_policy or kubelet.cpu_manager_policy, *options]))
        yield labelled("  topology", f"{kubelet.topology_manager_policy}, scope {kubelet.topology_manager_scope}")
    if pinning and pinning.problem:
        yield labelled("  kubelet", (pinning.problem, "red"))
    if pinning and pinning.containers:
        source = "inferred from the running pods; cpu_manager_state has the real ones"
        yield labelled("  pinned CPUs", source if pinning.inferred else "read from kubelet")
    if view.node.spec.taints:
        yield labelled("  taints", ", ".join(map(str, view.node.spec.taints)))


def _numa_node(numa: NumaUsage, shown: int) -> Iterator[Line]:
    title = "NUMA node not known" if numa.id is None else f"NUMA node {numa.id}"
    yield line((title, "bold"), f"  CPUs {numa.cpus}" if numa.cpus else "")
    rows: list[Sequence[Cell]] = []
    for usage in numa.usage:
        user = usage.holder or (f"({usage.state})", "green" if usage.state == "free" else "dim")
        parts = (usage.cpus and f"CPUs {usage.cpus}", some_of(usage.devices, shown=shown))
        rows.append((user, "; ".join(filter(None, parts))))
    yield from indented(table(("held by", "what"), rows))


def _slices(pools: Sequence[PoolView], shown: int) -> Iterator[Line]:
    if pools:
        yield line(("Slices, in the order that the scheduler tries them", "bold"), ("  (* not free)", "dim"))
    for number, pool in enumerate(pools, 1):
        problem = f"  {pool.status}: {pool.problem}" if pool.problem else ""
        yield line(f"{number}. Pool {pool.driver}/{pool.name}", (problem, "red"), indent=2)
        for item in pool.slices:
            yield from _slice(item, shown)


def _slice(item: SliceView, shown: int) -> Iterator[Line]:
    names = [view.device.name + ("" if view.state == "free" else "*") for view in item.devices]
    yield line((f"{item.name}: {counted(len(names), 'device') if names else 'no devices'}", "dim"), indent=5)
    if names:
        yield line(some_of(names, shown=shown), indent=7)


def _notes(view: NodeView, usage: NodeUsage, shown: int) -> Iterator[Line]:
    yield from (labelled("warning", text, style="yellow") for text in view.facts.contradictions)
    for holder in view.holders:
        if holder.is_misaligned:
            text = f"{holder.name} has a device on a NUMA node where it has no CPU."
            yield labelled("warning", text, style="yellow")
    rows = [each for numa in usage.numa_nodes for each in numa.usage]
    states = {each.state for each in rows}
    yield from (hint(f"({state}): {meaning}.") for state, meaning in _MEANINGS.items() if state in states)
    slices = [item for pool in usage.pools for item in pool.slices]
    if any(len(each.devices) > shown for each in rows) or any(len(item.devices) > shown for item in slices):
        yield hint("--all lists every device.")
    if not (view.facts.machine and view.facts.machine.cpus):
        yield hint(f"Its CPU topology is not known. Add the output of lscpu -p with --node-file {view.node.name}=FILE.")
