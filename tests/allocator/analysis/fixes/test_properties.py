from collections import Counter
from itertools import chain, combinations

import pytest

from allocator import scheduling
from allocator.analysis.fixes import simulate
from allocator.analysis.fixes.release import released
from allocator.analysis.what_if import WhatIf, apply_fix, apply_what_if
from allocator.model.base import from_json, to_json
from allocator.model.report import Report
from tests.allocator.analysis.worlds import world

SEEDS = range(80)


def verdict(cluster, name):
    return next(pod for pod in scheduling.simulate(cluster).pods if pod.name == name)


def is_enough(cluster, name, keys):
    return verdict(apply_what_if(cluster, WhatIf(remove_pods=keys)), name).outcome == "placed"


def fixes_of(cluster):
    report = from_json(to_json(simulate(cluster)), Report)
    return [(pod, fix) for pod in report.pods for fix in pod.fixes]


@pytest.mark.parametrize("seed", SEEDS)
def test_applying_any_fix_places_the_pod_where_it_says(seed):
    cluster = world(seed, pending=8)
    for pod, fix in fixes_of(cluster):
        after = verdict(apply_fix(cluster, pod.name, fix), pod.name)
        assert (after.outcome, after.node) == ("placed", fix.node), (pod.name, fix.message)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_part_of_a_release_is_enough(seed):
    cluster = world(seed, pending=8)
    for pod, fix in fixes_of(cluster):
        parts = (part for size in range(1, len(fix.release)) for part in combinations(fix.release, size))
        assert not any(is_enough(cluster, pod.name, part) for part in parts), (pod.name, fix.message)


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


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("pending", [1, 8])
def test_deleting_the_pods_of_a_release_and_running_again_places_the_pod(seed, pending):
    cluster = world(seed, pending)
    for pod, fix in fixes_of(cluster):
        if fix.release:
            assert verdict(apply_what_if(cluster, WhatIf(remove_pods=fix.release)), pod.name).outcome == "placed"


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
