import math
from collections import Counter
from random import Random

import pytest

from allocator.dra import DeviceResource, allocate, scheduler_times_out
from allocator.dra.search import solver
from allocator.dra.search.claims import items, strategy
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from tests import builders
from tests.allocator.dra import crowded, families
from tests.allocator.dra.exhaustive import World
from tests.allocator.dra.families import NODE
from tests.allocator.dra.small_cases import small_case, small_crowded_case, small_replicated_case

GATES = FeatureGates()


def picks_of(verdict):
    allocations = enumerate(verdict.allocations)
    return [(claim, result.request, result.device) for claim, each in allocations for result in each.devices.results]


def check_against_exhaustive_search(seed, make_case=small_case):
    cluster, claims, _ = make_case(Random(seed))
    world, verdict = World(cluster, claims), allocate(cluster, NODE, claims, GATES, explained=True)
    answer = {"allocated": picks_of(verdict), "unschedulable": None, "error": "error"}[verdict.outcome]
    assert answer == world.first_solution(), f"seed {seed}"
    assert verdict.cause.sentence(NODE) if verdict.cause else world.is_valid(answer), f"seed {seed}"
    return verdict.outcome


def test_the_search_ends_as_an_exhaustive_one_does():
    outcomes = Counter(map(check_against_exhaustive_search, range(800)))
    assert min(outcomes[outcome] for outcome in ("allocated", "unschedulable", "error")) > 30


@pytest.mark.parametrize("seed", range(3))
def test_hard_families_are_decided_at_any_size(seed):
    random = Random(seed)
    for family, size in families.any_size(random).items():
        cluster, claims, fits = family(random, *size)
        verdict = allocate(cluster, NODE, claims, GATES)
        assert (
            verdict.outcome
            in {True: ["allocated"], False: ["unschedulable"], None: ["allocated", "unschedulable"]}[fits]
        )
        assert verdict.cause or World(cluster, claims).is_valid(picks_of(verdict))


@pytest.fixture
def pack_from(monkeypatch):
    """Sets how many constraints it takes for claims to be packed into bins."""

    def set_threshold(count):
        monkeypatch.setattr(items, "_FEWEST_CONSTRAINTS", count)
        monkeypatch.setattr(items, "_FEWEST_PARTITIONS", count)
        monkeypatch.setattr(items, "_FEWEST_SHARES", count)
        solver._solve_with_lookahead.cache_clear()

    yield set_threshold
    solver._solve_with_lookahead.cache_clear()


def test_packing_claims_into_bins_loses_no_solution(pack_from):
    pack_from(0)
    assert set(map(check_against_exhaustive_search, range(800, 1150))) == {"allocated", "unschedulable", "error"}


@pytest.fixture
def short_tries(monkeypatch):
    """Sets the steps for which bins are filled one by one before a fractional packing is made."""

    def set_steps(steps):
        monkeypatch.setattr(strategy, "_SHORT_TRY", steps)
        solver._solve_with_lookahead.cache_clear()

    return set_steps


@pytest.mark.parametrize("steps", [-1, math.inf], ids=["fractional", "bin by bin"])
@pytest.mark.parametrize("make_case", [small_crowded_case, small_replicated_case])
def test_packing_loses_no_solution_on_cards_that_several_claims_compete_for(make_case, steps, pack_from, short_tries):
    pack_from(0)
    short_tries(steps)
    outcomes = Counter(check_against_exhaustive_search(seed, make_case) for seed in range(150))
    assert min(outcomes["allocated"], outcomes["unschedulable"]) > 30


@pytest.mark.parametrize("seed", [5402, 5551])
def test_a_claim_may_be_begun_on_a_card_that_cannot_hold_all_of_it(seed, pack_from):
    pack_from(0)
    check_against_exhaustive_search(seed, small_crowded_case)


@pytest.mark.parametrize("family", crowded.FAMILIES)
def test_packing_claims_into_bins_does_not_change_the_first_solution(family, pack_from):
    def verdicts():
        cases = (family(Random(seed), 4 if family is crowded.bonded_ports else 2) for seed in range(8))
        return [allocate(cluster, NODE, claims, GATES) for cluster, claims, _ in cases]

    pack_from(0)
    packed = [(verdict.outcome, picks_of(verdict)) for verdict in verdicts()]
    pack_from(1000)
    assert packed == [(verdict.outcome, picks_of(verdict)) for verdict in verdicts()]


@pytest.mark.parametrize("family", crowded.FAMILIES)
def test_fractional_packings_do_not_change_the_first_solution(family, short_tries):
    def verdicts(steps):
        short_tries(steps)
        found = (allocate(cluster, NODE, claims, GATES) for cluster, claims, _ in cases)
        return [(verdict.outcome, picks_of(verdict)) for verdict in found]

    cases = [family(Random(seed), 6) for seed in range(4)]
    assert verdicts(-1) == verdicts(math.inf)


@pytest.mark.parametrize("cards", [8, 16])
@pytest.mark.parametrize("family", crowded.FAMILIES)
def test_many_claims_that_nearly_fill_a_node_are_decided(family, cards):
    for seed in range(3):
        cluster, claims, fits = family(Random(seed), cards)
        verdict = allocate(cluster, NODE, claims, GATES)
        assert verdict.outcome in (["allocated"] if fits else ["allocated", "unschedulable"])
        assert verdict.cause or World(cluster, claims).is_valid(picks_of(verdict))


def test_a_small_budget_ends_undecided_and_never_wrong():
    cluster, _, _ = families.capacity_packing(Random(1), 16, 8, 3, True)
    pod = builders.pod("p", claims=["c"])
    outcomes = []
    for steps in (10, 1000, 1000, 10**6):
        devices = DeviceResource(cluster, GATES, steps=steps)
        outcomes.append(getattr(devices.fit(devices.need(pod), NODE), "outcome", "fits"))
    assert outcomes == ["undecided", "undecided", "undecided", "fits"]


def test_a_pod_may_take_more_devices_than_the_stack_has_frames():
    devices = [builders.device(f"cpu-{index}") for index in range(2048)]
    claims = [builders.claim(f"c{index}", builders.request(count=32)) for index in range(64)]
    objects = [builders.node(NODE), builders.device_class(), builders.resource_slice(NODE, devices), *claims]
    verdict = allocate(Cluster(objects), NODE, [claim.key for claim in claims], GATES)
    assert [device for _, _, device in picks_of(verdict)] == [each["name"] for each in devices]


@pytest.mark.parametrize(
    ("family", "size", "times_out"),
    [
        (families.one_too_many, (256, [12]), False),
        (families.one_too_many, (256, [30]), True),
        (families.numa_gap, (256, 4, 8, True), False),
        (families.numa_gap, (256, 4, 28, True), True),
        (families.overlap, (64, 16, 8, True), True),
        (families.distinct_ports, (2, 16, True), False),
        (families.distinct_ports, (8, 8, True), True),
    ],
)
def test_the_schedulers_timeout_is_foreseen(family, size, times_out):
    cluster, claims, _ = family(Random(0), *size)
    assert scheduler_times_out(cluster, NODE, claims, GATES) is times_out
