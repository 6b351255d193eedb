"""Random clusters and policies. The totals are counted here from what the worlds were built of."""

import random

import pytest
from msgspec.structs import replace

from allocator import Options, apply_what_if, simulate
from allocator.analysis.scaling import ScaleOptions, as_what_if, nodes_yaml, plan_scale_up, typed_policy
from allocator.analysis.what_if import WhatIf
from allocator.model.cluster import Cluster
from allocator.readers import assemble, read, read_objects
from tests.allocator.analysis.scaling.plans import BASICS
from tests.allocator.scheduling.groups.racks import RACK, gang
from tests.benchmarks.bench_scale_up import policy_for
from tests.benchmarks.generator import generate
from tests.builders import GPU, device, node, pod, resource_slice, running

SEEDS = range(60)


def world(seed):
    rng = random.Random(seed)
    objects, machines = [*BASICS], {}
    for index in range(rng.randint(2, 6)):
        name, gpus, cpu, rack = f"n{index}", rng.choice([0, 2, 4, 8]), rng.choice([16, 32, 64]), rng.choice("xy")
        machines[name] = {"gpus": gpus, "cores": cpu, "nodes": 1, "x": gpus * (rack == "x"), "memory": 256 << 30}
        objects.append(node(name, {RACK: rack}, cpu=cpu))
        if gpus:
            objects.append(resource_slice(name, [device(f"gpu-{n}") for n in range(gpus)]))
            objects += running(f"on-{name}", name, *(f"gpu-{n}" for n in range(rng.randint(1, gpus))))
    for index in range(rng.randint(1, 14)):
        if rng.random() < 0.12:
            objects += gang(f"g{index}", [rng.choice([2, 4])] * rng.randint(2, 3))
        else:
            objects.append(random_pod(rng, f"p{index}"))
    models = rng.sample(sorted(machines), rng.randint(1, min(3, len(machines))))
    groups = [
        {"name": f"like-{name}", "like": name, "max": rng.choice([1, 3, 30]), "price": rng.randint(1, 9)}
        for name in models
    ]
    subjects = {
        "gpus": {"driver": GPU},
        "x": {"deviceClass": GPU, "nodeSelector": {RACK: "x"}},
        **{name: {"resource": name} for name in ("cores", "nodes", "memory")},
    }
    limits = []
    for name in rng.sample(sorted(subjects), rng.randint(0, 3)):
        used = sum(machine[name] for machine in machines.values())
        most = round(used * rng.uniform(0.9, 3))
        limits.append({"name": name, "max": most, "min": min(most, used // 2)} | subjects[name])
    chain = rng.sample(["least-waste", "most-pods", "least-nodes", "priority", "price"], 2)
    policy = typed_policy({"nodeGroups": groups, "limits": limits, "expander": chain})
    scoring = rng.choice(["least-allocated", "least-allocated", "most-allocated"])
    return Cluster(objects), ScaleOptions(scoring=scoring, policy=policy), machines


def random_pod(rng, name):
    gpus, fields = rng.choice([0, 1, 1, 2, 4, 8]), {"priority": rng.choice([0, 0, 5])}
    among = {"labelSelector": {"matchLabels": {"app": "x"}}}
    match rng.randrange(8):
        case 0:
            fields["nodeSelector"] = {RACK: rng.choice("xy")}
        case 1:
            terms = [among | {"topologyKey": "kubernetes.io/hostname"}]
            fields["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
        case 2:
            spread = {"maxSkew": 1, "topologyKey": RACK, "whenUnsatisfiable": "DoNotSchedule"}
            fields["topologySpreadConstraints"] = [among | spread]
    metadata = {"labels": {"app": rng.choice("xyz")}}
    templates = [f"gpus-{gpus}"] if gpus else []
    return pod(name, {"cpu": rng.choice([1, 4, 12, 30])}, templates=templates, metadata=metadata, **fields)


@pytest.fixture(scope="module")
def worlds():
    return [(*made, plan_scale_up(*made[:2])) for made in map(world, SEEDS)]


def placements(pods):
    return {each.name: (each.node, each.claims) for each in pods if each.outcome == "placed"}


def test_the_worlds_have_plans_that_add_nodes_are_capped_and_place_gangs(worlds):
    plans = [plan for *_, plan in worlds]
    assert sum(bool(plan.add) for plan in plans) > 25
    assert sum(any(use.binds for use in plan.limits) for plan in plans) > 10
    assert sum(any(pod.group and "new" in (pod.node or "") for pod in plan.pods) for plan in plans) > 5


def test_no_plan_takes_a_total_past_its_maximum(worlds):
    for _, options, machines, plan in worlds:
        assert all(plan.add.get(group.name, 0) <= group.max for group in options.policy.node_groups)
        for use in plan.limits:
            used = sum(machine[use.name] for machine in machines.values())
            added = sum(count * machines[group.removeprefix("like-")][use.name] for group, count in plan.add.items())
            assert (use.used, use.after) == (used, used + added)
            assert not added or used + added <= use.max


def test_simulate_places_the_pods_as_planned_once_the_exported_nodes_are_added(worlds):
    for cluster, options, _, plan in worlds:
        new = read(nodes_yaml(cluster, options.policy, plan.add).encode(), "nodes.yaml").objects
        grown = [assemble([*cluster, *new]), apply_what_if(cluster, as_what_if(cluster, options.policy, plan.add))]
        for each in grown:
            assert placements(simulate(each, Options(scoring=options.scoring)).pods) == placements(plan.pods)


def test_every_new_node_gets_a_pod_and_the_plan_places_more_for_them(worlds):
    for *_, plan in worlds:
        assert {name for group in plan.node_groups for name in group.nodes} <= {pod.node for pod in plan.pods}
        assert (plan.placed > plan.placed_before) == bool(plan.add)


def test_the_maximums_that_a_cause_confirms_admit_its_pod(worlds):
    tried = 0
    for cluster, options, _, plan in worlds:
        for waiting in [each for each in plan.pods if each.cause and each.cause.details.get("confirmed")]:
            needed = {limit["name"]: limit["needed"] for limit in waiting.cause.details["limits"]}
            policy = options.policy
            limits = tuple(replace(limit, max=needed.get(limit.name, limit.max)) for limit in policy.limits)
            groups = tuple(replace(g, max=needed.get(f"node group {g.name}", g.max)) for g in policy.node_groups)
            raised = replace(policy, limits=limits, node_groups=groups, simulations=0)
            assert waiting.name in placements(plan_scale_up(cluster, replace(options, policy=raised)).pods)
            tried += 1
    assert tried > 60


@pytest.mark.parametrize("scoring", ["least-allocated", "most-allocated"])
def test_a_plan_for_mixed_hardware_holds_under_simulate(scoring):
    items = generate(40, 150, 0.9, seed=3)
    cluster, policy = assemble(read_objects(items)), typed_policy(policy_for(items) | {"simulations": 2})
    plan = plan_scale_up(cluster, ScaleOptions(scoring=scoring, policy=policy))
    grown = apply_what_if(cluster, as_what_if(cluster, policy, plan.add))
    assert len(plan.add) > 2
    assert plan.pods == simulate(grown, Options(scoring=scoring)).pods


def test_the_nodes_that_could_go_break_no_minimum_and_their_pods_fit_where_they_are_sent(worlds):
    moved = 0
    for cluster, _, machines, _ in worlds:
        idle = cluster.changed(remove=[pod for pod in cluster.pods.values() if pod.is_pending])
        used = sum(machine["gpus"] for machine in machines.values())
        plan = plan_scale_up(idle, ScaleOptions(policy=typed_policy({"limits": [{"driver": GPU, "min": used // 2}]})))
        gone = [each.node for each in plan.remove]
        assert used - sum(machines[name]["gpus"] for name in gone) >= used // 2
        drained = apply_what_if(idle, WhatIf(drain_nodes=tuple(gone)))
        homes = {key: home for each in plan.remove for key, home in each.moves.items()}
        sent = [
            replace(each, spec=replace(each.spec, node_selector={"kubernetes.io/hostname": homes[each.key]}))
            for each in drained.pods.values()
            if each.is_pending
        ]
        assert simulate(drained.changed(put=sent)).all_placed
        moved += len(sent)
    assert moved > 10


def test_no_plan_could_do_with_one_node_fewer(worlds):
    for cluster, options, _, plan in worlds:
        for group, count in plan.add.items():
            smaller = apply_what_if(cluster, as_what_if(cluster, options.policy, plan.add | {group: count - 1}))
            assert len(placements(simulate(smaller, Options(scoring=options.scoring)).pods)) < plan.placed
