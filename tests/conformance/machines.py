"""Machines and kubelet settings from the form that the CPU cases have."""

from itertools import starmap

from allocator.model.base import from_plain
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Cpu, Machine, NumaNode


def cpus_of(question):
    return tuple(starmap(Cpu, question["topology"]))


def facts_of(question):
    cpus = cpus_of(question)
    ids = sorted({cpu.numa for cpu in cpus})
    rows = zip(ids, question["distances"] or (), strict=False)
    nodes = tuple(NumaNode(node, distances=dict(zip(ids, row, strict=True))) for node, row in rows)
    return NodeFacts(machine=Machine(cpus, nodes), kubelet=from_plain(question["kubelet"], KubeletSettings))
