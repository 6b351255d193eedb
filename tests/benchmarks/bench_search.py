"""Claims on which kube-scheduler times out: nine families at 40 sizes, and the crowded ones on 8 and 16 cards."""

from collections import defaultdict
from functools import partial
from random import Random
from statistics import median

from allocator.dra import allocate
from allocator.model.gates import FeatureGates
from tests.allocator.dra import crowded, families
from tests.benchmarks.measuring import Figure, cpu_seconds


def milliseconds(family, size, random):
    cluster, claims, _ = family(random, *size)
    return cpu_seconds(partial(allocate, cluster, families.NODE, claims, FeatureGates())) * 1e3


def run(seed):
    random = Random(seed)
    milliseconds(families.overlap, (16, 2, 2, True), random)  # Imports the CEL libraries.
    times = defaultdict(list)
    for _ in range(40):
        for family, size in families.any_size(random).items():
            times[family.__name__].append(milliseconds(family, size, random))
        for family in crowded.FAMILIES:
            times[family.__name__].append(milliseconds(family, (8,), random))
    for name, taken in times.items():
        yield Figure(f"{name}: median", median(taken), "ms")
        yield Figure(f"{name}: worst", max(taken), "ms", at_most=100)
    yield from on_sixteen_cards(random)


def on_sixteen_cards(random):
    """These take longer than 100 ms too often for that to guard against getting worse. All should be decided."""
    outcomes = []

    def decide(cluster, claims, _):
        outcomes.append(allocate(cluster, families.NODE, claims, FeatureGates()).outcome)

    for family in crowded.FAMILIES:
        taken = [cpu_seconds(partial(decide, *family(random, 16))) * 1e3 for _ in range(20)]
        yield Figure(f"{family.__name__}, 16 cards: median", median(taken), "ms")
        yield Figure(f"{family.__name__}, 16 cards: worst", max(taken), "ms")
    yield Figure("undecided on 16 cards", outcomes.count("undecided"), at_most=0)
