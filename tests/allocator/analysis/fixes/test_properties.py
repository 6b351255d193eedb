from collections import Counter
from itertools import chain, combinations
from operator import attrgetter

import pytest
from msgspec.structs import replace

from allocator import scheduling
from allocator.analysis.fixes import budgets, simulate
from allocator.analysis.fixes.release import released
from allocator.analysis.what_if import apply_fix
from allocator.analysis.what_if.editing import claim_specs
from allocator.model.base import from_json, to_json
from allocator.model.pods import Resources
from allocator.model.quantity import UNIT, Quantity
from allocator.model.report import Report
from tests.allocator.analysis.worlds import busy_world, uneven_world, world

SEEDS = range(80)
STEPS = {"memory": 2**30, "nvidia.com/gpumem": 1000}
WORLDS = [*((world, seed) for seed in SEEDS), *((busy_world, seed) for seed in SEEDS)]
WORLDS += [(uneven_world, seed) for seed in SEEDS[:40]]


def nodes_after(cluster, names, fix):
    """Of those pods that the fix places. A group's fix is for all of its members that have it."""
    pods = scheduling.simulate(apply_fix(cluster, names[0], fix)).pods
    return [pod.node for pod in pods if pod.name in names and pod.outcome == "placed"]


def fixes_of(cluster):
    """Each fix that can be applied, with the pods that it is for."""
    report = from_json(to_json(simulate(cluster)), Report)
    for group in report.groups:
        for fix in filter(attrgetter("is_applicable"), group.fixes):
            members = (pod for pod in report.pods if pod.group == group.name)
            yield [pod.name for pod in members if fix.group or fix in pod.fixes], fix
    yield from (([pod.name], fix) for pod in report.pods for fix in pod.fixes if fix.node)


def smaller_edits(cluster, name, edit):
    """The edit with one of its lowered amounts a step nearer to what the pod asked for."""
    pod = cluster.pods.get(name)
    for claim, spec in edit.claims.items() if pod else ():
        requests = spec.devices.requests
        for at, (new, old) in enumerate(zip(requests, claim_specs(cluster, pod)[claim].devices.requests, strict=True)):
            if new.exactly and new.exactly.count < old.exactly.count:
                more = replace(new, exactly=replace(new.exactly, stated_count=new.exactly.count + 1))
                devices = replace(spec.devices, requests=(*requests[:at], more, *requests[at + 1 :]))
                yield replace(edit, claims=edit.claims | {claim: replace(spec, devices=devices)})
    for container in pod.spec.containers if pod else ():
        new = edit.resources.get(container.name, container.resources)
        for resource, old in container.resources.effective_requests.items():
            amount = Quantity(new.effective_requests[resource].nanos + STEPS.get(resource, 1) * UNIT)
            if amount.nanos <= old.nanos:
                more = (each | {resource: amount} if resource in each else each for each in (new.requests, new.limits))
                yield replace(edit, resources=edit.resources | {container.name: Resources(*more)})


def check_fixes(cluster):
    for names, fix in fixes_of(cluster):
        nodes = nodes_after(cluster, names, fix)
        assert nodes, (names, fix.message)
        assert fix.node in ("", nodes[0]), (names, fix.message)
        assert not (fix.release and fix.edit), "deleting the pods of `release` is all that a script will do"
        size, field = len(fix.leaving), "release" if fix.release else "also_release"
        for part in (part for fewer in range(size) for part in combinations(fix.leaving, fewer) if size <= 6):
            assert not nodes_after(cluster, names, replace(fix, **{field: part})), (names, fix.message)
        for edit in smaller_edits(cluster, names[0], fix.edit) if fix.edit else ():
            assert not nodes_after(cluster, names, replace(fix, edit=edit)), (names, fix.message, edit)
        yield fix


@pytest.mark.parametrize(("make", "seed"), WORLDS)
def test_any_fix_places_the_pod_where_it_says_in_a_new_run_and_no_part_of_a_release_does(make, seed):
    for fix in check_fixes(make(seed, pending=8)):
        assert fix.rerun or not fix.leaving


def test_the_same_holds_for_the_priorities_that_take_over_when_replays_run_out(monkeypatch):
    monkeypatch.setattr(budgets, "_MOST_REPLAY_STEPS", 0)
    fixes = [fix for seed in SEEDS for fix in check_fixes(busy_world(seed, pending=8)) if fix.kind == "priority"]
    assert {bool(fix.also_release) for fix in fixes} == {True, False}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_release_is_offered_if_one_exists_and_none_is_shorter(seed):
    cluster = world(seed, pending=8)
    scheduler = scheduling.Scheduler(cluster)
    for pod, result in zip(scheduling.pending_pods(cluster), simulate(cluster).pods, strict=True):
        # Releasing all of its kind makes a pod with affinity the first of them, which is no fix to offer.
        if result.outcome == "unschedulable" and not pod.spec.affinity.pod_affinity.required:
            fix = next((fix for fix in result.fixes if fix.release), None)
            by_node = [[each.key for each in scheduler.pods_on(node)] for node in cluster.nodes]
            sizes = range(1, min(len(fix.release), 4)) if fix and fix.fewest else ()
            shorter = (keys for size in sizes for keys in combinations(chain(*by_node), size))
            for keys in shorter if fix else by_node:
                with released(scheduler, keys):
                    assert not scheduler.place(pod), (pod.key, keys, fix)
        scheduler.schedule(pod)


def test_looking_for_fixes_changes_no_verdict_and_the_worlds_give_many_kinds():
    kinds = Counter()
    for seed in SEEDS:
        cluster = world(seed, pending=8)
        report = simulate(cluster)
        for pod in report.pods:
            kinds.update(fix.kind for fix in pod.fixes)
            pod.fixes = []
        assert report == scheduling.simulate(cluster)
    assert kinds.keys() >= {"release", "count", "constraint", "toleration", "selector", "class", "request", "node"}
