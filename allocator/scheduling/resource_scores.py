"""The scores for CPU and memory, written so that they serve one node's numbers and NumPy arrays of all nodes' alike.

So they have no branches: a condition is multiplied in, and the caller gives the function for a minimum.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from allocator.scheduling.scores import MAX_SCORE

Numbers: TypeAlias = Any  # A number, or an array of them. Python's types cannot say that the arithmetic is the same.
Minimum = Callable[[Numbers, Numbers], Numbers]


def resource_points(usage: Sequence[Numbers], added: Sequence[int], packs: bool, minimum: Minimum = min) -> Numbers:
    """NodeResourcesFit plus NodeResourcesBalancedAllocation, as a whole float.

    `usage` has a node's CPU and memory: allocatable, requested, and requested as NodeResourcesFit counts them. `added`
    has the last four for the pod. `packs` is true for the strategy `most-allocated`.
    """
    cpu, memory, used_cpu, used_memory, scored_cpu, scored_memory = usage
    more_cpu, more_memory, more_scored_cpu, more_scored_memory = added
    has_cpu, has_memory = cpu > 0, memory > 0
    has_both = has_cpu & has_memory
    cpu, memory = (cpu - 1) * has_cpu + 1, (memory - 1) * has_memory + 1  # 1 where there is none, to divide by.
    for_cpu = allocation_score(scored_cpu + more_scored_cpu, cpu, packs, minimum) * has_cpu
    for_memory = allocation_score(scored_memory + more_scored_memory, memory, packs, minimum) * has_memory
    before = _balance(used_cpu / cpu, used_memory / memory, minimum)
    after = _balance((used_cpu + more_cpu) / cpu, (used_memory + more_memory) / memory, minimum)
    return (for_cpu + for_memory) // (1 + has_both) + balance_gain(before * has_both, after * has_both)


def allocation_score(requested: Numbers, allocatable: Numbers, packs: bool, minimum: Minimum = min) -> Numbers:
    """The share that is used if `packs`, or else the share that is free."""
    used = minimum(requested, allocatable)
    return (used if packs else allocatable - used) * MAX_SCORE // allocatable


def balance_gain(before: Numbers, after: Numbers) -> Numbers:
    """Since 1.36 the score is for the change that a pod makes to a node's balance: 75 for none."""
    half = MAX_SCORE // 2
    return half + (half + after - before) // 2


def _balance(cpu_share: Numbers, memory_share: Numbers, minimum: Minimum) -> Numbers:
    gap = minimum(cpu_share, 1) - minimum(memory_share, 1)
    return (1 - abs(gap / 2)) * MAX_SCORE // 1
