"""`nvidia-smi topo -m`: how GPUs and NICs are connected, and which CPUs are near each GPU."""

import re
from itertools import combinations

from msgspec.structs import replace

from allocator.model.bitset import members
from allocator.model.cpuset import parse_cpuset
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.machine import Link, Machine, PciDevice
from allocator.readers.limits import MAX_LINKED_DEVICES
from allocator.readers.nodes import layout

FORMAT = "nvidia-smi"
PATTERN = re.compile(r"^[ \t]*(GPU0\b.*?)\bCPU[ \t]Affinity(.*)", re.MULTILINE | re.IGNORECASE)
_NIC_NAME = re.compile(r"^[ \t]*(NIC\d+):[ \t]+(\S+)", re.MULTILINE)
_LINK = re.compile(r"X|NV\d{1,3}|PIX|PXB|PHB|NODE|SYS|SOC|C2C|N/A")
_WITHIN_A_NODE = ("PIX", "PXB", "PHB", "NODE")


def read(text: str) -> NodeFacts:
    header = PATTERN.search(text)
    labels = header[1].split() if header else []
    if header is None or len(labels) > MAX_LINKED_DEVICES:
        raise InputError(f"the matrix has more than the limit of {MAX_LINKED_DEVICES} devices")
    rows = _rows(text, labels)
    names = {label: label for label in labels} | dict(_NIC_NAME.findall(text))
    has_numa = "numa affinity" in header[2].lower()
    gpus = {
        column: _gpu(label, rows[label][len(labels) :], has_numa)
        for column, label in enumerate(labels)
        if label.upper().startswith("GPU")
    }
    nics = [_nic(label, names[label], rows[label], gpus) for column, label in enumerate(labels) if column not in gpus]
    links = (Link(names[a], names[b], rows[a][column]) for (_, a), (column, b) in combinations(enumerate(labels), 2))
    return NodeFacts(Machine(devices=(*gpus.values(), *nics), links=tuple(links)))


def _rows(text: str, labels: list[str]) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        label, *cells = line.split() or [""]
        if label not in labels or PATTERN.match(line):
            continue
        if label in rows:
            raise InputError("this row appears twice: give each node's output as a file of its own", line=number)
        if len(cells) < len(labels) or not all(map(_LINK.fullmatch, cells[: len(labels)])):
            raise InputError(f"expected {len(labels)} links such as NV12, PIX or SYS in this row", line=number)
        rows[label] = cells
    if missing := [label for label in labels if label not in rows]:
        raise InputError(f"the row of {missing[0][:40]} is missing: give the whole output")
    return rows


def _gpu(label: str, affinities: list[str], has_numa: bool) -> PciDevice:
    def affinity(column: int) -> int:
        return parse_cpuset(affinities[column]) if column < len(affinities) and affinities[column] != "N/A" else 0

    cpus, nodes = affinity(0), affinity(1) if has_numa else 0
    device = PciDevice("gpu", label, label=label, local_cpus=tuple(members(cpus)))
    return layout.local_to(device, tuple(map(layout.numa_id, members(nodes))))


def _nic(label: str, name: str, links: list[str], gpus: dict[int, PciDevice]) -> PciDevice:
    """A NIC's row has no affinity, but a link that stays within a NUMA node puts it beside that GPU."""
    device = PciDevice("nic", name, label=label)
    near = next((gpu for column, gpu in gpus.items() if links[column] in _WITHIN_A_NODE), None)
    return layout.local_to(replace(device, local_cpus=near.local_cpus), near.local_nodes) if near else device
