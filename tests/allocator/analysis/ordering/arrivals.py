"""Workloads that fill their GPUs, in seeded orders of arrival, with the most pods that any allocator could place."""

from collections import Counter
from functools import cache
from itertools import product
from math import inf
from operator import sub
from random import Random
from typing import NamedTuple

from allocator.model.cluster import Cluster
from tests import builders as b
from tests.benchmarks.generator import hardware

MEMORY = (24, 48, 80)  # GiB.
PROFILES = ("1g.5gb", "2g.10gb", "3g.20gb", "4g.20gb", "7g.40gb")
PROFILE_WEIGHTS = (8, 5, 3, 2, 1)


class Workload(NamedTuple):
    cluster: Cluster
    optimum: int


def _cluster(nodes, slices, selectors, jobs):
    templates = [b.template(name, b.request(selector=selector)) for name, selector in selectors.items()]
    pods = [b.pod(f"job-{index}", {"cpu": 1}, templates=[job]) for index, job in enumerate(jobs)]
    return Cluster([b.device_class(), *map(b.node, nodes), *slices, *templates, *pods])


def mixed_sizes(random, node_count, card_count):
    """As many jobs as cards. Each card's size, and the least that each job needs, is drawn from three."""
    cards = {f"n{index}": random.choices(MEMORY, k=card_count) for index in range(node_count)}
    needs = random.choices(MEMORY, k=card_count * node_count)
    slices = [
        b.resource_slice(
            node, [b.device(f"gpu-{i}", {"capacity": {"memory": {"value": f"{n}Gi"}}}) for i, n in enumerate(sizes)]
        )
        for node, sizes in cards.items()
    ]
    selectors = {str(n): f"device.capacity['{b.GPU}'].memory.compareTo(quantity('{n}Gi')) >= 0" for n in MEMORY}
    served, waiting = 0, sorted(needs)
    for size in sorted(size for sizes in cards.values() for size in sizes):  # Exact, since the sizes nest.
        served += waiting[served] <= size
    return Workload(_cluster(cards, slices, selectors, map(str, needs)), served)


def mig(random, node_count, card_count, surplus=0.0):
    """A100s with dynamic MIG, as NVIDIA's driver lists them.

    Jobs are drawn for as long as a perfect packing holds them all, and then `surplus` times as many again.
    """
    jobs, total = [], node_count * card_count
    while _most_placed([*jobs, job := random.choices(PROFILES, PROFILE_WEIGHTS)[0]], total) > len(jobs):
        jobs.append(job)
    jobs += random.choices(PROFILES, PROFILE_WEIGHTS, k=round(surplus * len(jobs)))
    random.shuffle(jobs)
    nodes, cards = [f"n{index}" for index in range(node_count)], [_a100(index) for index in range(card_count)]
    sets = [{"name": card[0].counter_set, "counters": hardware.quantities(_published(card))} for card in cards]
    contents = [{"devices": [], "sharedCounters": sets}, *({"devices": [d.manifest() for d in card]} for card in cards)]
    slices = [
        b.resource_slice(node, name=f"{node}-{index}", pool={"resourceSliceCount": len(contents)}, **content)
        for node in nodes
        for index, content in enumerate(contents)
    ]
    selectors = {name: f"device.attributes['{b.GPU}'].profile == '{name}'" for name in PROFILES}
    return Workload(_cluster(nodes, slices, selectors, jobs), _most_placed(jobs, total))


def _a100(index):
    return hardware.Factory(Random(index)).mig_slice("a100", index)


def _published(card):
    return next(device for device in card if device.value("profile") == PROFILES[-1]).counters


@cache
def _fillings():
    """Every way to fill a card to which nothing can be added, as a count of each profile."""
    card = _a100(0)
    states = [(Counter(_published(card)), Counter())]
    for device in (device for device in card if device.value("profile") in PROFILES):
        draw, one = Counter(device.counters), Counter([device.value("profile")])
        states += [(left - draw, held + one) for left, held in states if draw <= left]
    counts = {tuple(held[name] for name in PROFILES) for _, held in states}
    return [each for each in counts if not any(other != each and min(map(sub, other, each)) >= 0 for other in counts)]


@cache
def _room_for_smallest(larger, cards):
    """How many of the smallest profile fit beside these counts of the others, over every filling of every card."""
    if not cards or sum(larger) > 3 * cards:
        return -inf if any(larger) else 0
    return max(
        smallest + _room_for_smallest(tuple(max(0, left) for left in map(sub, larger, others)), cards - 1)
        for smallest, *others in _fillings()
    )


def _most_placed(jobs, cards):
    smallest, *larger = map(jobs.count, PROFILES)
    if _room_for_smallest(tuple(larger), cards) >= smallest:
        return len(jobs)
    kept = product(*(range(count + 1) for count in larger))
    return max(sum(counts) + min(smallest, _room_for_smallest(counts, cards)) for counts in kept)
