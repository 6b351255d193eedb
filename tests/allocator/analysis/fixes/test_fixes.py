import pytest

import allocator
from allocator import scheduling
from allocator.analysis.fixes import budgets, rerun, room
from allocator.analysis.fixes.release import smallest_release
from allocator.analysis.what_if import WhatIf, apply_fix, apply_what_if
from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.fixes import Fix
from allocator.model.kubelet import KubeletSettings
from allocator.scheduling import Scheduler
from tests import builders as b
from tests.allocator.analysis.worlds import REQUIRED, attribute
from tests.allocator.scheduling.groups import racks
from tests.allocator.sharing import hami
from tests.hardware import TAINT, machine


def gpus(name, count, tainted=(), **fields):
    devices = [b.device(f"gpu-{n}", TAINT if n in tainted else None, root=n // 2, model="H100") for n in range(count)]
    return [b.node(name, **fields), b.resource_slice(name, devices)]


def holders(node, *sizes):
    names = (f"gpu-{n}" for n in range(99))
    return [
        item
        for n, size in enumerate(sizes)
        for item in b.running(f"{node}{n}", node, *[next(names) for _ in range(size)])
    ]


def wanting(*requests, **fields):
    return [b.template("t", *requests, **fields), b.pod("p", templates=["t"])]


def fixes(*objects, facts=None):
    """Those of the last pod, by kind, each checked by running it."""
    cluster = Cluster([b.device_class(), *objects], facts)
    pod = allocator.simulate(cluster).pods[-1]
    for fix in pod.fixes:
        outcomes = {each.name: each.outcome for each in scheduling.simulate(apply_fix(cluster, pod.name, fix)).pods}
        assert outcomes[pod.name] == "placed"
    return {fix.kind: fix for fix in pod.fixes}


def messages(*objects, **options):
    return [fix.message for fix in fixes(*objects, **options).values()]


def guaranteed(name, cpus, **fields):
    return b.pod(name, containers=[{"name": "main", "resources": {"limits": {"cpu": cpus, "memory": "1Gi"}}}], **fields)


@pytest.mark.parametrize(
    ("objects", "message"),
    [
        ([*gpus("a", 4), *wanting(b.request(count=6))], "Ask for 4 GPUs instead of 6 in request gpu."),
        (
            [*gpus("a", 1, tainted=[0]), *wanting(b.request())],
            "Tolerate the device taint xid:NoSchedule in request gpu.",
        ),
        (
            [
                *gpus("a", 1, spec={"taints": [{"key": "k", "value": "v", "effect": "NoExecute"}]}),
                b.node("b"),
                *wanting(),
            ],
            "Tolerate the node taint k=v:NoExecute.",
        ),
        (
            [*gpus("a", 1), *wanting(b.request(selector=attribute("Model", "H100")))],
            "Write 'model' instead of 'Model' in the selector of request gpu.",
        ),
        (
            [*gpus("a", 1), *wanting(b.request(selector=attribute("model", "h100")))],
            "Write 'H100' instead of 'h100' in the selector of request gpu.",
        ),
        (
            [*gpus("a", 1), *wanting(b.request(deviceClassName="gpu.exmaple.com"))],
            "Use DeviceClass gpu.example.com instead of gpu.exmaple.com in request gpu.",
        ),
        ([b.node("a", cpu="3950m"), b.pod("p", {"cpu": 6})], "Request 3900m cpu instead of 6 for container main."),
        (
            [b.node("a", memory="30.5Gi"), b.pod("p", {"memory": "64Gi"})],
            "Request 30Gi memory instead of 64Gi for container main.",
        ),
        (
            [*gpus("a", 2, cpu=4), b.template("t", b.request(count=3)), b.pod("p", {"cpu": 10}, templates=["t"])],
            "Ask for 2 GPUs instead of 3 in request gpu and request 4 cpu instead of 10 for container main.",
        ),
        (
            [
                b.node("a"),
                b.resource_slice("a", [b.device("gpu-0", {"capacity": {"memory": {"value": "40Gi"}}})]),
                *wanting(b.request(capacity={"requests": {"memory": "80Gi"}})),
            ],
            "Ask for 40Gi memory instead of 80Gi in request gpu.",
        ),
    ],
)
def test_each_fault_gets_its_edit(objects, message):
    assert messages(*objects) == [message]


def test_a_broken_constraint_can_be_dropped_shrunk_or_made_room_for():
    held = [*b.running("x", "a", "gpu-0"), *b.running("y", "a", "gpu-2")]
    pair = wanting(b.request(count=2), constraints=[{"matchAttribute": f"{b.GPU}/root"}])
    assert messages(*gpus("a", 4), *held, *pair) == [
        "Drop the constraint matchAttribute gpu.example.com/root from claim t.",
        "Ask for 1 GPU instead of 2 in request gpu.",
        "Release default/x to make room on a. It would fit again on what is left of a.",
    ]


def test_an_extended_resource_that_a_class_serves_is_lowered():
    served = b.device_class(extendedResourceName="example.com/gpu")
    assert messages(served, *gpus("a", 2), b.pod("p", {"example.com/gpu": 4})) == [
        "Request 2 example.com/gpu instead of 4 for container main."
    ]


def test_a_count_is_sized_on_the_node_that_allows_most():
    closest = [*gpus("a", 8), *holders("a", 7)]  # It would fit if it were empty.
    assert messages(*closest, *gpus("b", 3), *wanting(b.request(count=6)))[0].startswith("Ask for 3 GPUs instead of 6")


def test_a_share_of_a_card_is_sized_on_the_node_that_allows_most():
    nodes = [hami.gpu_node(name, 1, devmem=size) for name, size in (("a", 16000), ("b", 40000), ("c", 24000))]
    wish = hami.pod("p", hami.gpu(memory=90000))
    held = [hami.running(name, name, f"{name}-0,NVIDIA,{size},0:;") for name, size in (("a", 16000), ("c", 24000))]
    alone = fixes(*nodes, wish)["request"]
    after_release = fixes(*nodes, *held, hami.running("b", "b", "b-0,NVIDIA,40000,0:;"), wish)["request"]
    assert [(fix.message.split()[1], fix.node) for fix in (alone, after_release)] == [("40000", "b")] * 2


def test_an_edit_that_is_enough_on_another_node_than_the_closest_comes_with_no_release():
    typo = wanting(b.request(selector=attribute("model", "h100")))
    (fix,) = fixes(*gpus("a", 1), *holders("a", 1), *gpus("b", 1), *typo).values()
    assert (fix.kind, fix.node, fix.leaving) == ("selector", "b", ())


def test_nothing_is_offered_that_would_not_work():
    assert messages(b.node("a"), *wanting(b.request(deviceClassName="gpu.exmaple.com"))) == []


def test_one_large_holder_on_a_farther_node_beats_several_on_the_closest():
    found = fixes(
        *gpus("a", 8), *gpus("b", 8), *holders("a", 1, 1, 1, 1, 1), *holders("b", 1, 7), *wanting(b.request(count=6))
    )
    assert (found["release"].release, found["release"].node, found["release"].fewest) == (("default/b1",), "b", True)


def test_pods_that_share_a_claim_go_together():
    twin = b.pod("twin", claims=["a0"], nodeName="a")
    assert fixes(*gpus("a", 1), *holders("a", 1), twin, *wanting())["release"].release == ("default/a0", "default/twin")


def test_it_says_which_released_pods_fit_elsewhere():
    fix = fixes(*gpus("a", 3), *gpus("b", 1), *holders("a", 1, 2), *wanting(b.request(count=3)))["release"]
    assert (fix.moves, fix.message.partition(". ")[2]) == (
        {"default/a0": "b"},
        "Only default/a0 would fit again, on b.",
    )


def test_a_pod_on_another_node_is_released_if_it_is_the_one_in_the_way():
    term = {"topologyKey": "rack", "labelSelector": {"matchLabels": {"app": "x"}}}
    shunned = b.pod("x", nodeName="b", metadata={"labels": {"app": "x"}})
    shy = b.pod("p", {"cpu": 8}, affinity={"podAntiAffinity": {REQUIRED: [term]}})
    fix = fixes(b.node("a", {"rack": "1"}), b.node("b", {"rack": "1"}, cpu=1), shunned, shy)["release"]
    assert (fix.release, fix.node) == (("default/x",), "a")


def outcomes_without(objects, keys):
    cluster = apply_what_if(Cluster([b.device_class(), *objects]), WhatIf(remove_pods=keys))
    return {pod.name: pod.outcome for pod in allocator.simulate(cluster).pods}


def test_a_release_makes_room_for_the_earlier_pod_that_would_take_it_first():
    objects = [*gpus("a", 3), *holders("a", 1, 1, 1), b.pod("early", templates=["t"]), *wanting()]
    fix, priority = fixes(*objects).values()
    assert (priority.kind, priority.release, priority.also_release) == ("priority", (), ("default/a0",))
    assert (fix.release, fix.ahead, fix.rerun) == (("default/a0", "default/a1"), ("default/early",), True)
    assert fix.message.endswith(
        "The list is this long because default/early is ahead in the queue and takes part of the room first."
    )
    assert outcomes_without(objects, fix.release) == {"default/early": "placed", "default/p": "placed"}


def test_the_earlier_pod_itself_is_released_if_there_can_be_no_room_for_both():
    objects = [*gpus("a", 1), *holders("a", 1), b.pod("early", templates=["t"]), *wanting()]
    fix = fixes(*objects)["release"]
    assert (fix.release, "default/early is pending too" in fix.message) == (("default/a0", "default/early"), True)


def test_a_release_allows_for_an_earlier_pod_that_fitted_elsewhere_and_would_move():
    nodes = [b.node("a", cpu=8), b.node("b", cpu=4), b.pod("old", {"cpu": 7}, nodeName="a")]
    fix = fixes(*nodes, b.pod("early", {"cpu": 3}), b.pod("p", {"cpu": 6}))["release"]
    assert (fix.release, fix.rerun) == (("default/early", "default/old"), True)


def test_far_back_in_a_queue_a_release_comes_with_the_priority_that_keeps_the_room():
    waiting = [b.pod(f"p{n}", templates=["t"], priority=7) for n in range(400)]
    cluster = Cluster([b.device_class(), *gpus("a", 1), *holders("a", 1), b.template("t"), *waiting])
    found = [pod.fixes[0] for pod in allocator.simulate(cluster).pods]
    assert [len(fix.release) for fix in found[:4]] == [1, 2, 3, 4]
    assert all(fix.rerun for fix in found)
    assert found[-1].message == (
        "Release default/a0, and give this pod a priority of 8 or more, so that no pod ahead in the queue takes "
        "that room on a. default/a0 would fit nowhere else. Without the priority, at least 13 pods ahead of it would "
        "take the room, one after another. The option --all-fixes (allFixes) looks further for a release."
    )
    first = allocator.simulate(apply_fix(cluster, "default/p399", found[-1])).pods[0]
    assert (first.name, first.node) == ("default/p399", "a")


def long_queue(rivals, *objects):
    """Hundreds of pods that need no GPU are ahead of p, and then some that do."""
    others = [b.pod(f"other{n}") for n in range(600)]
    waiting = [b.pod(f"rival{n}", templates=["t"]) for n in range(rivals)]
    return Cluster([b.device_class(), *objects, *others, *waiting, *wanting()])


def test_in_a_long_queue_the_pods_that_would_take_the_last_room_are_a_release():
    cluster = long_queue(4, *gpus("a", 2, pods=999))
    fix = allocator.simulate(cluster).pods[-1].fixes[-1]
    assert fix.release == fix.ahead == ("default/rival1", "default/rival2", "default/rival3")
    assert allocator.simulate(apply_fix(cluster, "default/p", fix)).pods[-1].outcome == "placed"


def test_a_pod_that_is_asked_about_is_told_how_many_would_take_its_room():
    (fix,) = allocator.simulate(long_queue(40, *gpus("a", 2, pods=999)), only=["p"]).pods[0].fixes
    assert fix.message.endswith("Without the priority, 39 pods ahead of it would take the room, one after another.")


def test_a_pod_that_is_asked_about_gets_a_large_holder_in_place_of_many_rivals():
    cluster = long_queue(20, *gpus("a", 22, pods=999), *holders("a", 1, 1, 20))
    assert allocator.simulate(cluster, only=["p"]).pods[0].fixes[0].release == ("default/a0", "default/a2")


def test_a_priority_is_enough_if_pending_pods_take_the_room_and_it_cannot_overtake_the_systems_own():
    system = b.pod("system", {"cpu": 400}, priorityClassName="system-node-critical")
    waiting = [b.pod(f"p{n}", {"cpu": 1}) for n in range(400)]
    fix = fixes(
        b.node("a", cpu=500, pods=999), b.node("b", cpu=300, pods=999), system, *waiting, b.pod("p", {"cpu": 200})
    )
    assert (fix["priority"].edit.priority, fix["priority"].release, fix["priority"].node) == (1, (), "b")


def test_a_priority_that_spares_every_running_pod_comes_before_the_release():
    objects = [*gpus("a", 2), *holders("a", 1), b.pod("early", templates=["t"]), *wanting()]
    assert messages(*objects) == [
        "Give it a priority of 1 or more, so that it gets the room on a before the pods ahead.",
        "Release default/a0 to make room on a. It would fit nowhere else.",
    ]


@pytest.mark.parametrize(
    ("objects", "edit"),
    [
        (wanting(b.request(selector=attribute("model", "h100"))), "Write 'H100' instead of 'h100' in the selector"),
        (wanting(b.request(selector=attribute("Model", "H100"))), "Write 'model' instead of 'Model' in the selector"),
        (wanting(b.request(deviceClassName="gpu.exmaple.com")), "Use DeviceClass gpu.example.com instead of"),
        (wanting(b.request(count=6)), "Ask for 4 GPUs instead of 6"),
        (wanting(b.request(count=3), constraints=[{"matchAttribute": f"{b.GPU}/root"}]), "Drop the constraint"),
    ],
)
def test_a_fault_on_a_full_cluster_gets_its_edit_with_the_pods_to_release(objects, edit):
    (fix,) = fixes(*gpus("a", 4), *holders("a", 4), *objects).values()
    assert (fix.release, fix.also_release) == ((), ("default/a0",))
    assert fix.message.startswith(edit)
    assert fix.message.endswith(". Also release default/a0 to make room on a. It would fit nowhere else.")


def test_a_request_larger_than_any_card_is_lowered_to_a_card_that_is_in_use():
    old = hami.running("old", "n", "n-0,NVIDIA,40960,0:;", hami.gpu(memory=40960))
    fix = fixes(hami.gpu_node("n", 1), old, hami.pod("p", hami.gpu(memory=90000)))["request"]
    assert (fix.message.split()[1], fix.also_release) == ("40000", ("default/old",))


def test_each_of_many_pods_with_a_typo_gets_a_fix_that_holds_behind_the_others():
    waiting = [b.pod(f"w{n}", templates=["right"]) for n in range(20)]
    mistyped = [b.pod(f"p{n}", templates=["t"]) for n in range(2)]
    templates = [b.template("right"), b.template("t", b.request(selector=attribute("Model", "H100")))]
    found = fixes(*gpus("a", 1), *holders("a", 1), *templates, *waiting, *mistyped)
    assert (found["selector"].edit.priority, found["selector"].also_release) == (1, ("default/a0",))


def test_a_pod_says_so_if_the_steps_ran_out_before_its_search(monkeypatch):
    monkeypatch.setattr(room, "room_budget", lambda *_: budgets.Budget(trials=20, replay_steps=0, steps=0))
    cluster = Cluster([b.device_class(), *gpus("a", 1), *holders("a", 1), b.pod("early", templates=["t"]), *wanting()])
    late = allocator.simulate(cluster).pods[-1]
    assert (late.fixes, [warning.code for warning in late.warnings]) == ([], ["fixes_not_sought"])


def test_a_daemon_sets_pod_is_not_released_since_it_would_come_back():
    daemon = b.pod(
        "daemon", {"cpu": 4}, nodeName="a", metadata={"ownerReferences": [{"kind": "DaemonSet", "name": "d"}]}
    )
    others = [b.pod(name, {"cpu": 2}, nodeName="a") for name in "xy"]
    found = fixes(b.node("a", cpu=8), daemon, *others, b.pod("p", {"cpu": 4}))
    assert found["release"].release == ("default/x", "default/y")


@pytest.mark.parametrize(("first_goes_to", "kinds"), [("b", {"count"}), ("a", set())])
def test_an_edit_to_a_shared_claim_is_offered_only_if_it_holds_after_the_earlier_pod_has_chosen(first_goes_to, kinds):
    def sharer(name, node):
        return b.pod(name, claims=["c"], nodeSelector={"kubernetes.io/hostname": node})

    objects = [*gpus("a", 2), *gpus("b", 2), b.claim("c", b.request(count=3))]
    assert fixes(*objects, sharer("early", first_goes_to), sharer("p", "b")).keys() == kinds


def test_editing_a_template_for_one_pod_leaves_its_siblings_alone():
    cluster = Cluster(
        [b.device_class(), *gpus("a", 2), b.pod("sibling", templates=["t"]), *wanting(b.request(count=3))]
    )
    fixed = apply_fix(cluster, "default/p", allocator.simulate(cluster).pods[1].fixes[0])
    assert [pod.outcome for pod in allocator.simulate(fixed).pods] == ["unschedulable", "placed"]


def test_a_claim_that_no_pod_uses_gets_fixes_too():
    assert fixes(*gpus("a", 2), *holders("a", 1), b.claim("lone", b.request(count=2))).keys() == {"count", "release"}


def test_a_pod_that_kubelet_rejects_can_be_steered_shrunk_or_made_room_for():
    settings = KubeletSettings("static", {}, "single-numa-node", reserved_system_cpus="0,8")
    running = guaranteed("big", 7, nodeName="a", status={"phase": "Running"})
    objects = [b.node("a", cpu=200), b.node("b", cpu=8), running, guaranteed("p", 8)]
    assert messages(*objects, facts={"a": NodeFacts(machine(), settings)}) == [
        "Steer it with the node selector kubernetes.io/hostname=b.",
        "Request 6 cpu instead of 8 for container main.",
        "Release default/big to make room on a. It would fit nowhere else.",
    ]


def test_containers_are_reordered_for_hami():
    node = hami.gpu_node(devmem=lambda index: (20000, 40000)[index])
    found = fixes(node, hami.pod("p", hami.gpu(memory=15000), hami.gpu(memory=35000)))
    assert found["order"].message == "List the containers as c1, c0."


def test_a_release_says_when_the_budget_for_a_shorter_one_ran_out():
    cluster = Cluster([b.device_class(), *gpus("a", 8), *holders("a", *[1] * 8), *wanting(b.request(count=4))])
    scheduler, pod = Scheduler(cluster), cluster.pods["default/p"]
    found = [smallest_release(scheduler, pod, trials) for trials in (1000, 5)]
    assert [(len(each.pods), each.fewest) for each in found] == [(4, True), (4, False)]
    assert len(scheduler.pods_on("a")) == 8


def test_like_pods_share_their_searches(monkeypatch):
    searches = []
    monkeypatch.setattr(rerun, "smallest_release", lambda *asked: searches.append(asked) or smallest_release(*asked))
    waiting = [b.pod(f"p{n}", templates=["t"]) for n in range(200)]
    report = allocator.simulate(Cluster([b.device_class(), *gpus("a", 1), *holders("a", 1), b.template("t"), *waiting]))
    assert all(pod.fixes for pod in report.pods)
    assert len(searches) < 30


def distinct_failures(count):
    return Cluster([b.node("a"), *(b.pod(f"p{n}", {"cpu": 100 + n}) for n in range(count))])


def test_in_a_small_run_every_shape_gets_fixes():
    assert all(pod.fixes for pod in allocator.simulate(distinct_failures(120)).pods)


def test_past_many_shapes_a_pod_says_that_its_fixes_were_not_sought_unless_all_are_asked_for():
    cluster, most = distinct_failures(200), budgets.most_shapes(200, 1)
    pods = allocator.simulate(cluster).pods
    assert [bool(pod.fixes) for pod in pods] == [True] * most + [False] * (200 - most)
    assert pods[-1].warnings[0].code == "fixes_not_sought"
    assert all(pod.fixes for pod in allocator.simulate(cluster, allocator.Options(all_fixes=True)).pods)


@pytest.mark.parametrize("minimum", [1, 2])
def test_a_groups_release_allows_for_the_group_ahead_of_it(minimum):
    def group(name):
        return [racks.pod_group(name, minimum), *(racks.member(name, at, gpus=1) for at in range(minimum))]

    running = [item for n in range(2) for item in b.running(f"old-{n}", "n", f"gpu-{n}")]
    cluster = Cluster([*racks.racks(), *racks.gpu_node("n", "a", 2), *running, *group("early"), *group("late")])
    pod = allocator.simulate(cluster).pods[-1]
    (fix,) = (fix for fix in pod.fixes if fix.release)
    assert fix.rerun
    assert allocator.simulate(apply_what_if(cluster, WhatIf(remove_pods=fix.release))).pods[-1].outcome == "placed"


def test_a_pod_that_is_asked_about_gets_fixes_however_many_fail_before_it():
    (pod,) = allocator.simulate(distinct_failures(200), only=["p199"]).pods
    assert (pod.name, len(pod.fixes)) == ("default/p199", 1)


def test_a_mistyped_name_is_refused_before_any_pod_is_tried():
    cluster = Cluster([b.node("a"), b.pod("lora-0", metadata={"namespace": "research"})])
    with pytest.raises(allocator.InputError, match="called default/lora0, but there is research/lora-0"):
        allocator.simulate(cluster, progress=pytest.fail, only=["lora0"])


def test_a_single_cpu_is_raised_to_a_whole_core():
    settings = KubeletSettings("static", {"full-pcpus-only": "true"}, reserved_system_cpus="0,8")
    assert messages(b.node("a"), guaranteed("p", 1), facts={"a": NodeFacts(machine(), settings)}) == [
        "Request 2 cpu instead of 1 for container main."
    ]


def test_a_stored_release_that_holds_only_in_the_pods_turn_is_applied_in_that_turn():
    cluster = Cluster([b.device_class(), *gpus("a", 1), *holders("a", 1), b.pod("early", templates=["t"]), *wanting()])
    fixed = apply_fix(cluster, "default/p", Fix(message="", kind="release", release=("default/a0",)))
    assert [pod.outcome for pod in allocator.simulate(fixed).pods] == ["unschedulable", "placed"]
