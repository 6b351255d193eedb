import random
from pathlib import Path

import pytest
from msgspec.structs import replace

from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.readers import read_objects
from allocator.sharing import CardResource
from allocator.sharing.causes import refusal
from allocator.sharing.vendor import vendors
from tests.allocator.sharing import hami
from tests.allocator.sharing.hami import MIG_PROFILES, NODE_POLICY, POLICY, gpu, gpu_node, pod, quota
from tests.answers import recorded_cases

ANSWERS = Path(__file__).with_name("hami-answers.jsonl.gz")
NODES = "a", "b", "mig"
QUOTA = 200_000


def random_pod(chance, name):
    def limits():
        memory = chance.choice([{"memory": chance.randrange(1, 30000)}] * 3 + [{"percent": chance.randrange(1, 101)}])
        return gpu(chance.choice([1, 1, 2, 3]), cores=chance.choice([0, 10, 30, 100]), **memory)

    annotations = {
        POLICY: chance.choice(["spread", "binpack", "mutex", "numa,binpack", "topology-aware"]),
        NODE_POLICY: chance.choice(["spread", "binpack"]),
        "nvidia.com/numa-bind": chance.choice(["true", "false", "false"]),
    }
    containers, init = [limits() for _ in range(chance.randint(1, 2))], [limits()] * (chance.random() < 0.2)
    return pod(name, *containers, init=init, annotations=annotations)


def filled(seed, nodes=NODES):
    """Yields the resource before each of 40 pods is tried, with the pod and its need."""
    chance = random.Random(seed)
    kinds = {"mig": {"mode": "mig", "migProfiles": MIG_PROFILES, "count": 7}}
    objects = [gpu_node(name, 4, numa=lambda i: i // 2, **kinds.get(name, {"count": 3})) for name in nodes]
    cards = CardResource(Cluster([*objects, quota(gpumem=QUOTA)] if seed % 2 else objects))
    for number in range(40):
        waiting = random_pod(chance, f"p{number}")
        yield cards, waiting, (need := cards.need(waiting))
        if best := cards.best(need):
            cards.reserve(waiting, *best)


def state(cards):
    return [cards.inventory(node) for node in cards.cluster.nodes]


@pytest.mark.parametrize("seed", range(20))
def test_no_card_and_no_quota_is_ever_overcommitted(seed):
    *_, (cards, _, _) = filled(seed, NODES[:2])
    every = [card for node in state(cards) for card in node]
    for card in every:
        for amount in "slots", "memory", "cores":
            assert sum(getattr(held, amount) for held in card.holdings) <= getattr(card, amount)
    assert 0 < sum(held.memory for card in every for held in card.holdings) <= (QUOTA if seed % 2 else 8 * 40960)


@pytest.mark.parametrize("seed", range(10))
def test_the_mig_instances_of_different_pods_never_overlap(seed):
    *_, (cards, _, _) = filled(seed, ["mig"])
    for card in cards.inventory("mig"):
        by_pod = [{i.start + n for i in held.instances for n in range(i.size)} for held in card.holdings]
        assert sum(map(len, by_pod)) == len(set().union(*by_pod))
    assert any(card.holdings for card in cards.inventory("mig"))


@pytest.mark.parametrize("seed", range(10))
def test_fit_changes_nothing_and_release_undoes_reserve(seed):
    for cards, waiting, need in filled(seed):
        before = state(cards), [cards.fit(need, node) for node in NODES]
        for node, verdict in zip(NODES, before[1], strict=True):
            if not isinstance(verdict, Cause):
                cards.reserve(waiting, node, verdict)
                assert cards.held(waiting, node) == verdict
                assert state(cards) != before[0]
                cards.release(waiting, node)
            assert (state(cards), [cards.fit(need, node) for node in NODES]) == before


@pytest.mark.parametrize("seed", range(10))
def test_the_first_node_that_fits_in_the_ranking_has_the_highest_rank(seed):
    for cards, _, need in filled(seed):
        ranks = [verdict.rank for node in NODES if not isinstance(verdict := cards.fit(need, node), Cause)]
        best = cards.best(need)
        assert (best[1].rank if best else None) == max(ranks, default=None)


@pytest.mark.parametrize("seed", range(12))
def test_the_shortcuts_for_a_back_end_with_a_bonus_change_no_answer(seed):
    chance, chip = random.Random(seed), "Ascend910B3"

    def ascend_node(name):
        size = chance.choice([0, 2, 3, 8])
        listed = hami.cards(name, 6, type=chip, custominfo=lambda index: {"NetworkID": index // size} if size else {})
        return hami.node(name, {f"hami.io/node-register-{chip}": listed, "hami-vnpu-core": "true"})

    def limits():
        count, memory = chance.choice([1, 2, 3, 4]), chance.randrange(1000, 45000)
        return {f"huawei.com/{chip}": count, f"huawei.com/{chip}-memory": memory}

    cards = CardResource(Cluster(map(ascend_node, "abcde")))
    for number in range(50):
        policies = {key: chance.choice(["spread", "binpack"]) for key in (POLICY, NODE_POLICY)}
        annotations = policies | {"huawei.com/vnpu-mode": "hami-core"}
        waiting = pod(f"p{number}", *(limits() for _ in range(chance.randint(1, 2))), annotations=annotations)
        need, ranks = cards.need(waiting), []
        for name in "abcde":
            on_node = cards.on(name)
            assert on_node.best_first(need[0]) == need[0].best_first(reversed(on_node.cards.values()))
            if isinstance(verdict := cards.fit(need, name), Cause):
                assert verdict == refusal(on_node.fit(need))
            else:
                ranks.append(verdict.rank)
        best = cards.best(need)
        assert (best[1].rank if best else None) == pytest.approx(max(ranks, default=None))
        if best:
            cards.reserve(waiting, *best)


def without_shortcuts(cards, waiting, node):
    """The verdict of a resource that is made afresh, and so remembers nothing."""
    fresh = CardResource(cards.cluster)
    for name in cards.cluster.nodes:
        for held, grant in cards.on(name).grants.values():
            fresh.reserve(held, name, grant)
    return fresh.fit(fresh.need(waiting), node)


@pytest.mark.parametrize("seed", range(8))
def test_a_verdict_under_a_quota_holds_until_its_node_is_said_to_have_changed(seed):
    chance = random.Random(seed)
    limits = quota(gpumem=chance.choice([60_000, QUOTA]), gpucores=chance.choice([150, 2000]))
    cards = CardResource(Cluster([*(gpu_node(name, 4) for name in "abc"), limits]))
    pods, kept, placed = {}, {}, []
    for number in range(30):
        waiting = pods[f"default/p{number}"] = random_pod(chance, f"p{number}")
        need = cards.need(waiting)
        kept |= {(waiting.key, node): cards.fit(need, node) for node in "abc"}
        if best := cards.best(need):
            changed = {best[0], *cards.reserve(waiting, *best)}
            placed.append((waiting, best[0]))
        elif placed:
            leaving, node = placed.pop(chance.randrange(len(placed)))
            changed = {node, *cards.release(leaving, node)}
        else:
            changed = set()
        kept = {(key, node): verdict for (key, node), verdict in kept.items() if node not in changed}
        assert all(verdict == without_shortcuts(cards, pods[key], node) for (key, node), verdict in kept.items())


def test_a_roomy_quota_leaves_the_verdicts_of_other_nodes_alone():
    cards = CardResource(Cluster([gpu_node("a"), gpu_node("b"), quota(gpumem=25_000)]))
    first, second = (pod(name, gpu(1, 10_000)) for name in ("first", "second"))
    assert list(cards.reserve(first, "a", cards.fit(cards.need(first), "a"))) == []
    assert list(cards.reserve(second, "a", cards.fit(cards.need(second), "a"))) == ["b"]


def test_a_remembered_refusal_is_the_one_that_fitting_gives_for_every_back_end():
    chance, compared = random.Random(1), set()
    for case in recorded_cases(ANSWERS):
        *objects, waiting = read_objects([*case["objects"], case["pod"]])
        cluster = Cluster([*objects, waiting])
        cards = CardResource(cluster)
        first = cards.need(waiting)[0]
        for _ in range(8 if first.vendor.memory_comes_first else 0):
            amounts = {"memory": chance.randrange(10_000, 120_000), "cores": chance.choice([0, 30, 100])}
            need = (replace(first, demand=replace(first.demand, **amounts)),)
            node = next(iter(cluster.nodes))
            assert cards.fit(need, node) == CardResource(cluster).fit(need, node), case["id"]
            compared.add(first.vendor.name)
    assert {"NVIDIA", "DCU", "AMD", "MLU", "Metax-SGPU"} <= compared


def test_no_grant_outranks_the_bound_of_its_node_for_any_back_end():
    grants = 0
    for case in recorded_cases(ANSWERS):
        *objects, waiting = read_objects([*case["objects"], case["pod"]])
        cards = CardResource(Cluster([*objects, waiting]))
        bounds = dict(cards.best_first(need := cards.need(waiting), cards.cluster.nodes))
        for node in cards.cluster.nodes:
            if not isinstance(grant := cards.fit(need, node), Cause):
                assert grant.rank <= bounds[node] + 1e-9, case["id"]
                grants += 1
    assert grants > 100


@pytest.mark.parametrize("vendor", dict.fromkeys(vendors().values()), ids=lambda vendor: vendor.name)
def test_admitting_twice_changes_nothing(vendor):
    chance, admitted = random.Random(vendor.name), 0
    for _ in range(300):
        amounts = {role: chance.choice([1, 2, 4, 16, 100, 4096, 30000]) for role in vendor.resources}
        given = {role: amount for role, amount in amounts.items() if chance.random() < 0.6}
        annotations = {"huawei.com/vnpu-mode": chance.choice(["hami-core", ""])}
        try:
            vendor.admit(given, pod("p", annotations=annotations))
        except InputError:
            continue
        again = dict(given)
        vendor.admit(again, pod("p", annotations=annotations, schedulerName="hami-scheduler"))
        assert again == given
        admitted += 1
    assert admitted > 20
