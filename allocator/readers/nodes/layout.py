"""A Machine from what a file says of each CPU. kubelet's ids are derived here and nowhere else."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from allocator.model.cpuset import MAX_CPU_ID
from allocator.model.errors import InputError
from allocator.model.machine import CoreKind, Cpu, Machine, NumaNode, PciDevice
from allocator.model.quantity import UNIT, Quantity
from allocator.readers.limits import MAX_NUMA_ID, MAX_NUMA_NODES

_WHOLE_NUMBER = re.compile(r"[0-9]{1,18}")


class Thread(NamedTuple):
    cpu: int
    core: Hashable  # Anything that the threads of one core have in common. It may repeat in another socket.
    socket: int
    numa: int | None
    l3: int | None = None
    kind: CoreKind = ""


def number(text: str, what: str) -> int:
    if not _WHOLE_NUMBER.fullmatch(text):
        raise InputError(f"expected a whole number for {what}")
    return int(text)


def cpu_id(value: int) -> int:
    if not 0 <= value <= MAX_CPU_ID:
        raise InputError(f"CPU id {value} is outside the limit of 0 to {MAX_CPU_ID}")
    return value


def numa_id(value: int) -> int:
    if not 0 <= value <= MAX_NUMA_ID:
        raise InputError(f"NUMA node id {value} is outside the limit of 0 to {MAX_NUMA_ID}")
    return value


def hugepages(pages: Iterable[tuple[int, int]]) -> dict[str, int]:
    """Bytes by resource name, from pairs of a page size in bytes and a count."""
    return {f"hugepages-{Quantity(size * UNIT, binary=True)}": size * total for size, total in pages if total}


def distance_rows(ids: Sequence[int], values: Sequence[int]) -> dict[int, dict[int, int]]:
    """From a square matrix, row after row."""
    if len(values) != len(ids) ** 2:
        raise InputError(f"expected {len(ids)} by {len(ids)} NUMA distances, got {len(values)}")
    return {node: dict(zip(ids, values[row * len(ids) :], strict=False)) for row, node in enumerate(ids)}


def nodes_by_id(nodes: Iterable[NumaNode]) -> dict[int, NumaNode]:
    by_id: dict[int, NumaNode] = {}
    for node in nodes:
        if numa_id(node.id) in by_id:
            raise InputError(f"NUMA node {node.id} is listed twice")
        if len(by_id) == MAX_NUMA_NODES:
            raise InputError(f"there are more NUMA nodes than the limit of {MAX_NUMA_NODES}")
        by_id[node.id] = node
    return dict(sorted(by_id.items()))


def build_machine(threads: Sequence[Thread], nodes: Iterable[NumaNode] = (), offline: Iterable[int] = ()) -> Machine:
    if not threads:
        raise InputError("it lists no online CPU")
    for cpu, times in Counter(cpu_id(thread.cpu) for thread in threads).items():
        if times > 1:
            raise InputError(f"CPU {cpu} is listed twice: give each node's output as a file of its own")
    known = nodes_by_id(nodes)
    known = {t.numa: NumaNode(t.numa) for t in threads if t.numa is not None} | known
    spare = next(node for node in count() if node not in known)
    if any(thread.numa is None for thread in threads):
        known[spare] = NumaNode(spare, assumed=True)
    cpus = _with_kubelet_ids(sorted(threads, key=lambda thread: thread.cpu), spare)
    members = cpus_by(cpus, "numa")
    numa_nodes = nodes_by_id(replace(node, cpus=members.get(node.id, ())) for node in known.values())
    return Machine(cpus, tuple(numa_nodes.values()), tuple(sorted({cpu_id(cpu) for cpu in offline})))


def _with_kubelet_ids(threads: list[Thread], spare_node: int) -> tuple[Cpu, ...]:
    lowest: dict[Hashable, int] = {}
    cores = [lowest.setdefault((t.socket, t.numa, t.l3, t.core), t.cpu) for t in threads]
    threads_in_core = Counter(cores)
    cores_in_node = Counter(t.numa for t, core in zip(threads, cores, strict=True) if t.cpu == core)
    cpus_in_l3 = Counter(thread.l3 for thread in threads)
    cpus_in_socket = Counter(thread.socket for thread in threads)
    cpus_in_both = Counter((thread.socket, thread.l3) for thread in threads)

    def uncore(thread: Thread, core: int) -> int:
        # cAdvisor files an L3 that is as large as the NUMA node under the node, where kubelet does not look.
        is_node_sized = cpus_in_l3[thread.l3] == cores_in_node[thread.numa] * threads_in_core[core]
        # The kernel numbers socket-wide L3s as it does sockets. A file's made-up id could be that of another socket.
        is_socket = cpus_in_l3[thread.l3] == cpus_in_socket[thread.socket] == cpus_in_both[thread.socket, thread.l3]
        return thread.socket if thread.l3 is None or is_node_sized or is_socket else thread.l3

    return tuple(
        Cpu(t.cpu, core, t.socket, spare_node if t.numa is None else t.numa, uncore(t, core), t.l3, t.kind)
        for t, core in zip(threads, cores, strict=True)
    )


def with_uncores(machine: Machine, uncores: Mapping[int, int]) -> Machine:
    """With the ids that cAdvisor itself reported, by CPU."""
    return replace(machine, cpus=tuple(replace(cpu, uncore=uncores[cpu.id]) for cpu in machine.cpus))


def local_to(device: PciDevice, nodes: Iterable[int]) -> PciDevice:
    local = tuple(sorted(nodes))
    return replace(device, local_nodes=local, numa=local[0] if len(local) == 1 else None)


def cpus_by(cpus: Iterable[Cpu], level: str) -> dict[int, tuple[int, ...]]:
    """CPU ids by the id of their core, socket, numa, uncore or l3, in order of first appearance."""
    groups = defaultdict(list)
    for cpu in cpus:
        if (group := getattr(cpu, level)) is not None:
            groups[group].append(cpu.id)
    return {group: tuple(members) for group, members in groups.items()}
