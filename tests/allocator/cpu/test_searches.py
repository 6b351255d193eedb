import random
from collections import Counter

import pytest

from allocator.cpu.hints import Hints, counted_hints, merge
from allocator.cpu.masks import Family, MaskBudget, SocketRule, Supply
from allocator.cpu.shares import Split, best_choice, search_hangs
from allocator.model.bitset import from_members
from tests.allocator.cpu import exhaustive


def counted(rng, count, most, nodes):
    totals = tuple(rng.choice([most, rng.randint(1, most)]) * (nodes >> node & 1) for node in range(count))
    free = tuple(rng.choice([total, rng.randint(0, total)]) for total in totals)
    required = from_members(node for node in range(count) if free[node] and rng.random() < 0.08)
    wanted = rng.randint(1, rng.choice([most, sum(free) + 1]))
    return counted_hints("counted", Supply(free, wanted), totals, nodes, required)


def memory(rng, count):
    supplies = tuple(
        Supply(tuple(rng.randint(0, 99) for _ in range(count)), rng.randint(1, 150)) for _ in range(rng.randint(1, 2))
    )
    owners = [rng.choice([0, 0, 0, 1, 1, 2]) for _ in range(count)]
    unused, *groups = (from_members(node for node in range(count) if owners[node] == owner) for owner in range(3))
    families = [Family(unused, supplies), *(Family(group, supplies, group) for group in groups)]
    possible, width = tuple(family for family in families if family.is_possible), rng.randint(1, 2)
    return [Hints("memory", supply, 2**count - 1, possible, width) for supply in supplies if possible]


def random_resources(rng, count, policy):
    everything = 2**count - 1
    cpus = counted(rng, count, 8, everything)
    if policy != "single-numa-node" and rng.random() < 0.3:
        sockets = tuple(1 << rng.randrange(3) for _ in range(count))
        cpus = cpus._replace(socket_rule=SocketRule(sockets, -(-cpus.preferred_width // 2)))
    kinds = [[cpus], [counted(rng, count, 3, rng.choice([everything, rng.randint(1, everything)]))], memory(rng, count)]
    return [hints for kind in rng.sample(kinds, rng.randint(1, 3 if count < 5 else 2)) for hints in kind]


@pytest.mark.parametrize("policy", ["best-effort", "restricted", "single-numa-node"])
def test_the_merge_agrees_with_trying_every_combination_of_hints(policy):
    rng, outcomes = random.Random(policy), Counter()
    for _ in range(700):
        count = rng.randint(1, 6)
        resources, everything = random_resources(rng, count, policy), 2**count - 1
        rows = tuple(tuple(10 if a == b else rng.choice([12, 21, 32]) for b in range(count)) for a in range(count))
        distances = rng.choice([None, rows])
        nodes, preferred = exhaustive.merged(resources, policy, everything, distances)
        found = merge(resources, policy, everything, distances, MaskBudget())
        assert found.preferred == preferred, resources
        if preferred or policy == "best-effort":
            assert (found.nodes or everything) == nodes, (resources, distances)
        outcomes[preferred, len(resources) > 1] += 1
    assert min(outcomes.values()) > 20


@pytest.mark.parametrize("group", [1, 2, 4])
def test_distribution_agrees_with_trying_every_combination_of_nodes(group):
    rng, hangs = random.Random(group), 0
    for _ in range(1200):
        sizes = [rng.randint(1, 12 * group) for _ in range(rng.choice([1, 2, 8]))]
        free = [rng.choice(sizes) + group * rng.choice([0, 0, 1]) for _ in range(rng.randint(1, 6))]
        width = rng.randint(1, len(free))
        split = Split(free, group * rng.randint(width, max(width, sum(sorted(free)[-width:]) // group)), group, width)
        if split.is_feasible:
            choice = best_choice(split)
            found = "hang" if search_hangs(split, choice) else (choice.nodes, choice.givers)
            assert found == exhaustive.balanced(split), split
            hangs += found == "hang"
    assert bool(hangs) == (group > 1)
