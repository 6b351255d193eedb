import random

import pytest

import allocator
from allocator import scheduling
from allocator.analysis.fixes import budgets, group_release, groups
from allocator.analysis.what_if import WhatIf, apply_fix, apply_what_if
from allocator.model.cluster import Cluster
from tests import builders as b
from tests.allocator.scheduling.groups.racks import RACK, gang, gpu_node, member, pod_group, racks


def outcome(cluster, name="default/g"):
    return next(group.outcome for group in scheduling.simulate(cluster).groups if group.name == name)


def fixes(*objects):
    """Those of the group g that can be applied, each checked by running it."""
    cluster = Cluster(objects)
    group = next(group for group in allocator.simulate(cluster).groups if group.name == "default/g")
    found = [fix for fix in group.fixes if fix.is_applicable]
    assert all(outcome(apply_fix(cluster, "default/g-0", fix)) == "placed" for fix in found)
    return found


def test_members_that_fit_nowhere_all_get_the_edit():
    taint = {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}
    node = b.node("n", {RACK: "a"}, taint)
    (fix,) = fixes(*racks(), node, gpu_node("n", "a")[1], *gang("g", [2, 2]))
    assert (fix.message, fix.members) == (
        "For 2 members: tolerate the node taint gpu:NoSchedule.",
        ("default/g-0", "default/g-1"),
    )


@pytest.mark.parametrize(("nodes", "count"), [([4, 4], "4 GPUs"), ([4], "2 GPUs"), ([6, 3], "3 GPUs"), ([1], None)])
def test_an_edit_is_sized_so_that_the_whole_gang_fits(nodes, count):
    messages = [f"For 2 members: ask for {count} instead of 8 in request gpu."] if count else []
    assert [fix.message for fix in fixes(*racks(a=nodes), *gang("g", [8, 8]))] == messages


@pytest.mark.parametrize(("ahead", "priority"), [(0, None), (400, 1)])
def test_a_gang_with_a_fault_on_a_full_rack_gets_its_edit_with_the_pods_to_release(ahead, priority):
    held = [item for node in ("a0", "a1") for item in b.running(node, node, *(f"gpu-{n}" for n in range(4)))]
    waiting = [b.pod(f"p{n}", templates=["gpus-1"]) for n in range(ahead)]
    (fix,) = fixes(*racks(a=[4, 4]), *held, *waiting, *gang("g", [8, 8]))
    assert fix.message.startswith("For 2 members: ask for 4 GPUs instead of 8 in request gpu. Also release default/a0")
    assert (fix.release, fix.also_release, fix.edit.priority) == ((), ("default/a0", "default/a1"), priority)


@pytest.mark.parametrize(("held", "release"), [([], ()), (["gpu-0"], ("default/old",))])
def test_a_gang_far_back_in_the_queue_gets_a_priority(held, release):
    running = b.running("old", "a0", *held) if held else []
    ahead = [b.pod(f"p{n}", templates=["gpus-1"]) for n in range(400)]
    (fix,) = fixes(*racks(a=[4, 4]), *running, *ahead, *gang("g", [4, 4]))
    assert (fix.kind, fix.also_release, fix.edit.priority, len(fix.members)) == ("priority", release, 1, 2)


@pytest.mark.parametrize("seed", range(12))
def test_a_list_too_long_to_try_the_gang_without_each_pod_has_none_to_spare(seed, monkeypatch):
    monkeypatch.setattr(group_release, "_PLACEMENTS", 0)
    rng, objects = random.Random(seed), racks(a=[8] * 5)
    for node in (f"a{n}" for n in range(5)):
        free = [f"gpu-{n}" for n in range(8)]
        while free:
            size = rng.choice([1, 1, 2, 3, 4, 8])
            objects += b.running(f"{node}-{free[0]}", node, *free[:size])
            free = free[size:]
    gpus, size = rng.choice([2, 3, 4]), rng.randint(4, 9)
    objects += [pod_group("g", size), *(member("g", n, gpus, {"cpu": 1}) for n in range(size))]
    (fix,) = fixes(*objects)
    for spared in fix.release:
        others = tuple(key for key in fix.release if key != spared)
        assert outcome(apply_what_if(Cluster(objects), WhatIf(remove_pods=others))) != "placed"


def test_like_gangs_share_their_searches(monkeypatch):
    monkeypatch.setattr(budgets, "_MOST_REPLAY_STEPS", 0)
    searches = []
    search = group_release.group_release
    monkeypatch.setattr(groups, "group_release", lambda *asked: searches.append(asked) or search(*asked))
    gangs = [item for n in range(40) for item in gang(f"g{n}", [4, 4])]
    report = allocator.simulate(Cluster([*racks(a=[4, 4]), *b.running("old", "a0", "gpu-0"), *gangs]))
    assert all("default/old" in group.fixes[0].leaving for group in report.groups)
    assert len(searches) == 2  # At the first one's turn, and at the front of the queue.


def test_a_typo_in_the_members_selector_is_corrected_for_all():
    typo = b.template("typo", b.request(selector=f"device.attributes['{b.GPU}'].Index >= 0"))
    (fix,) = fixes(*racks(a=[4]), typo, pod_group("g", 2), *(member("g", n, templates=["typo"]) for n in range(2)))
    assert fix.message == "For 2 members: write 'index' instead of 'Index' in the selector of request gpu."
