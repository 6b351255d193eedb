import random

import pytest

import allocator
from allocator.analysis.what_if import WhatIf, apply_fix, apply_what_if
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.fixes import GroupEdit
from allocator.model.groups import KUEUE_GROUP, KUEUE_QUEUE, KUEUE_REQUIRED
from tests import builders as b
from tests.allocator.scheduling.groups.racks import BLOCK, RACK, composite, gang, member, racks


def groups_after(objects, *edits):
    cluster = apply_what_if(Cluster(objects), WhatIf(groups=edits))
    return {group.name: (group.outcome, len(group.nodes)) for group in allocator.simulate(cluster).groups}


def kueue_gang(sizes):
    pods = [b.pod(f"g-{n}", templates=[f"gpus-{size}"]) for n, size in enumerate(sizes)]
    for pod in pods:
        pod.metadata.labels.update({KUEUE_QUEUE: "q", KUEUE_GROUP: "g"})
        pod.metadata.annotations[KUEUE_REQUIRED] = RACK
    return pods


def test_every_offered_edit_places_its_group_in_a_new_run():
    tried = set()
    for seed in range(60):
        rng = random.Random(seed)
        nodes = [
            item
            for rack in "abc"
            for item in racks(rng.choice(["x", "y"]), **{rack: rng.choices([2, 4, 8], k=rng.randint(1, 2))})
        ]
        sizes = rng.choices([2, 4], k=rng.randint(2, 6))
        cluster = Cluster([*nodes, *(gang("g", sizes) if seed % 2 else kueue_gang(sizes))])
        (group,) = allocator.simulate(cluster).groups
        for fix in (fix for fix in group.fixes if fix.group):
            (after,) = allocator.simulate(apply_fix(cluster, "default/g-0", fix)).groups
            assert len(after.nodes) >= (fix.group.minimum or group.minimum), (seed, fix.message)
            tried.add((group.source, fix.group.level))
    assert tried == {(source, level) for source in ("Kubernetes", "Kueue") for level in (None, BLOCK, "")}


def test_making_a_gang_lifts_the_gates_that_hold_its_last_member():
    last = member("g", 1, 4, schedulingGates=[{"name": "wait"}])
    cluster = Cluster([*racks(a=[4, 4], b=[4]), *gang("g", [4], minimum=0), last])
    before = allocator.simulate(cluster)
    fix = before.pods[1].fixes[0]
    assert [pod.outcome for pod in before.pods] == ["placed", "waiting"]
    assert fix.message.startswith("Make it a gang of 2 and lift its gates")
    assert [pod.outcome for pod in allocator.simulate(apply_fix(cluster, last.key, fix)).pods] == ["placed"] * 2


def test_edits_add_up_and_the_last_wins():
    objects = [*racks(a=[4], b=[4]), *gang("g", [4, 4, 4])]
    edits = GroupEdit("g", minimum=9), GroupEdit("g", level=BLOCK), GroupEdit("default/g", minimum=2)
    assert groups_after(objects, *edits) == {"default/g": ("unschedulable", 2)}
    assert groups_after(objects, *edits[:2])["default/g"][1] == 0


def test_an_edit_reaches_an_inner_group_and_no_other():
    objects = [*racks(a=[4], b=[4]), composite("c", 1), *gang("g", [4, 4], parent="c")]
    assert groups_after(objects, GroupEdit("g", level=""))["default/c"] == ("placed", 2)
    assert groups_after(objects, GroupEdit("c", level=""))["default/c"] == ("unschedulable", 0)


def test_an_unknown_group_is_bad_input():
    with pytest.raises(InputError, match="default/train"):
        groups_after([*racks(a=[4]), *gang("train", [4, 4])], GroupEdit("trian", minimum=1))
