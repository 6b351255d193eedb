"""CPU assignment and admission, with nothing cached."""

import random
from itertools import combinations
from statistics import median

from msgspec.structs import replace

from allocator.cpu.accumulator import CpuOptions, take_cpus
from allocator.cpu.admission import admit
from allocator.cpu.current import current_cpus
from allocator.cpu.demand import pod_demand
from allocator.cpu.hints import counted_hints, merge
from allocator.cpu.layout import Layout
from allocator.cpu.masks import MaskBudget, Supply
from allocator.cpu.shares import Split, best_choice
from allocator.cpu.trace import Quirk
from allocator.model.bitset import from_members
from allocator.model.facts import PluginDevice
from tests.allocator.cpu import exhaustive
from tests.allocator.cpu.machines import STATIC_MEMORY, facts, guaranteed, machine
from tests.benchmarks.measuring import Figure, cpu_seconds

TRIALS = 40
GPU, NIC = "example.com/gpu", "example.com/nic"
ACROSS_NUMA = CpuOptions(distribute_cpus_across_numa=True)

# CPUs, NUMA nodes, options, request, and the milliseconds that one call took in kubelet 1.36.2.
RECORDED = [
    (256, 8, CpuOptions(), 4, 6.8),
    (256, 8, CpuOptions(), 100, 3.4),
    (768, 2, CpuOptions(), 64, 78),
    (256, 8, ACROSS_NUMA, 115, 16),
    (128, 16, ACROSS_NUMA, 61, 4200),
]


def assignment_seconds(cpus, count, options):
    """Compiling the machine is included, which a run does only once."""

    def assign():
        layout = Layout(cpus)
        take_cpus(layout, layout.cpus, count, options)

    return median(cpu_seconds(assign) for _ in range(TRIALS))


def against_enumeration(chance):
    free = [chance.randint(6, 8) for _ in range(10)]
    split = Split(free, 33, 1, 5)
    ratio = cpu_seconds(lambda: exhaustive.balanced(split)) / cpu_seconds(lambda: best_choice(split))
    yield Figure("distribution on 10 nodes, against trying every combination", ratio, "x", at_least=10)
    everything = 2**10 - 1
    hints = [counted_hints(name, Supply(tuple(free), 20), (8,) * 10, everything, 0) for name in (GPU, NIC)]
    listed = cpu_seconds(lambda: exhaustive.merged(hints, "best-effort", everything, None))
    ratio = listed / cpu_seconds(lambda: merge(hints, "best-effort", everything, None, MaskBudget()))
    yield Figure("two resources' hints on 10 nodes, against listing them", ratio, "x", at_least=10)


def admission(chance, nodes, several):
    """A node in part use with irregular distances, and a pod that wants up to all that is free."""
    rows = [[10] * nodes for _ in range(nodes)]
    for a, b in combinations(range(nodes), 2):
        rows[a][b] = rows[b][a] = chance.choice([11, 12, 16] if a // 8 == b // 8 else [21, 28, 32])
    given = facts(
        chance.choice(["restricted", "best-effort"]),
        on=machine(nodes, 8, sockets=nodes // 8, distances=rows),
        topologyManagerPolicyOptions={"max-allowable-numa-nodes": "64", "prefer-closest-numa-nodes": "true"},
        **(STATIC_MEMORY if several else {}),
    )
    devices = tuple(
        PluginDevice(resource, str(number), (number % nodes,), chance.choice(["", "", "default/other"]))
        for resource in (GPU, NIC)
        for number in range(3 * nodes * several)
    )
    node, busy, part = current_cpus(replace(given, plugin_devices=devices)), chance.random() / 2, chance.random()
    free = node.state.cpus & from_members(cpu for cpu in range(16 * nodes) if chance.random() > busy)
    node.state = node.state._replace(cpus=free)
    more = dict.fromkeys((GPU, NIC), 1 + int(part * nodes * 1.5)) if several else None
    demand = pod_demand(guaranteed("pod", 1 + int(part * free.bit_count()), f"{1 + int(part * nodes * 14)}Gi", more))
    admit.cache_clear()
    seconds = cpu_seconds(lambda: node.judge(demand))
    holding, cause = node.judge(demand)
    return seconds * 1e3, Quirk.HINT_UNPROVEN in holding.quirks or bool(cause and cause.outcome == "undecided")


def run(seed):
    chance = random.Random(seed)
    for size, nodes, options, count, recorded in RECORDED:
        seconds = assignment_seconds(machine(nodes, size // nodes // 2, sockets=2).cpus, count, options)
        label = f"{'distribute' if options == ACROSS_NUMA else 'pack'} {count} of {size} CPUs, {nodes} nodes"
        yield Figure(f"{label}: kubelet's recorded / ours", recorded / 1e3 / seconds, "x", at_least=10)
    yield from against_enumeration(chance)
    for nodes, limit in ((16, 50), (32, None), (64, None)):
        for several in (False, True):
            times, unproven = zip(*(admission(chance, nodes, several) for _ in range(TRIALS)), strict=True)
            label = f"admit on {nodes} nodes, {'CPUs, memory and 2 devices' if several else 'CPUs'}"
            yield Figure(f"{label}: median", median(times), "ms")
            yield Figure("  worst", max(times), "ms", at_most=limit)
            yield Figure(f"  out of budget, of {TRIALS}", sum(unproven), at_most=0 if limit else None)
