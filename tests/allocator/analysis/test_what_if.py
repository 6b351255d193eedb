import csv
import io
import json

import pytest

import allocator
from allocator.analysis.difference import difference
from allocator.analysis.exports import claims_yaml, pods_csv
from allocator.analysis.what_if import AddedNodes, KubeletChange, WhatIf, apply_what_if, screened
from allocator.analysis.what_if.screening import read_what_if
from allocator.analysis.what_if.spelling import added_nodes, kubelet_changes
from allocator.model.base import to_json
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import MemoryBlock, NodeFacts, Pin
from allocator.model.kubelet import KubeletSettings
from allocator.readers import assemble, read
from tests import builders as b
from tests.dra_web.files import deployment, gpu_node, manifest, small_cluster
from tests.hardware import machine

SMALL = Cluster(small_cluster())
STATIC = KubeletSettings("static", {}, "single-numa-node", reserved_system_cpus="0,8")


def fates(cluster=SMALL, **changes):
    before = list(cluster)
    report = allocator.simulate(apply_what_if(cluster, WhatIf(**changes)))
    assert list(cluster) == before
    return {pod.name.removeprefix("default/"): pod.cause.code if pod.cause else pod.node for pod in report.pods}


def pinning(cpus, *others, **facts):
    pod = b.pod("p", containers=[{"name": "main", "resources": {"limits": {"cpu": cpus, "memory": "1Gi"}}}])
    return Cluster([b.node("a"), pod, *others], {"a": NodeFacts(machine(), STATIC, **facts)})


def test_a_removed_pod_frees_its_claim_and_leaves_none_pending():
    extra = manifest(b.pod("second", templates=["two"])).decode()
    assert fates(manifests=extra)["second"] == "not_enough_free_devices"
    assert fates(manifests=extra, remove_pods=("holder", "default/too-big")) == {"fits": "a", "second": "b"}


def test_a_claim_stays_allocated_while_another_pod_runs_with_it():
    cluster = apply_what_if(
        SMALL.changed(put=[b.pod("twin", claims=["holder"], nodeName="a")]), WhatIf(remove_pods=("holder",))
    )
    assert cluster.claims["default/holder"].status.allocation
    assert "default/holder" not in apply_what_if(cluster, WhatIf(remove_pods=("twin",))).claims


def test_a_removed_pod_frees_the_cpus_that_the_state_file_gives_it():
    holder = b.pod("holder", nodeName="a", metadata={"uid": "u1"})
    cluster = pinning(8, holder, pins=(Pin((4, 12), "main", pod_uid="u1"),))
    assert (fates(cluster), fates(cluster, remove_pods=("holder",))) == ({"p": "topology_affinity"}, {"p": "a"})


def test_a_drain_moves_pods_with_their_claims_and_leaves_daemons():
    daemon = b.pod("agent", nodeName="a", metadata={"ownerReferences": [{"kind": "DaemonSet", "name": "agent"}]})
    assert fates(SMALL.changed(put=[daemon]), drain_nodes=("a",), remove_pods=("fits", "too-big")) == {"holder": "b"}


def test_an_evicted_pod_is_placed_again():
    assert fates(evict_pods=("holder",))["holder"] in "ab"


def test_added_nodes_are_empty_copies_with_devices_of_their_own():
    more = manifest(*(b.pod(f"p{n}", templates=["two"]) for n in range(3))).decode()
    found = fates(add_nodes=(AddedNodes("a"), AddedNodes("a")), manifests=more)
    assert sorted(found.values()) == ["a-new-1", "a-new-2", "b", "not_enough_free_devices", "not_enough_free_devices"]


def test_a_pasted_workload_replaces_the_pods_that_its_namesake_had_yet_to_make():
    cluster = assemble([b.node("a"), *read(manifest(deployment("web", 3, nodeSelector={"no": "such"})), "").objects])
    assert fates(cluster, manifests=json.dumps(deployment("web", 2))) == {"web-0": "a", "web-1": "a"}


def test_kubelet_settings_change_one_by_one_and_the_rest_stay():
    changes = kubelet_changes(["topologyManagerPolicy=best-effort"])
    assert (fates(pinning(9)), fates(pinning(9), kubelet=changes)) == ({"p": "topology_affinity"}, {"p": "a"})
    whole_cores = kubelet_changes(["a:cpuManagerPolicyOptions.full-pcpus-only=true"])
    assert fates(pinning(3), kubelet=whole_cores) == {"p": "smt_alignment"}


def test_screening_keeps_no_secret():
    container = {"name": "main", "env": [{"name": "KEY", "value": "hunter2"}], "args": ["hunter2"]}
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "p", "annotations": {"note": "hunter2"}},
        "spec": {"containers": [container]},
    }
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"key": "hunter2"}}
    once = screened(
        WhatIf(manifests=manifest(pod, secret).decode(), objects=(pod | {"metadata": {"name": "q"}}, secret))
    )
    assert (len(once.objects), b"hunter2" in to_json(once), screened(once)) == (2, False, once)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"remove_pods": ("default/holdr",)}, "no pod called default/holdr, but there is default/holder"),
        ({"drain_nodes": ("z",)}, "there is no node called z"),
        ({"add_nodes": (AddedNodes("a", 5000), AddedNodes("b"))}, "at most 5,000 nodes"),
        ({"add_nodes": (AddedNodes("a", -1),)}, "the count must be at least 1"),
        ({"manifests": "kind: Secret\napiVersion: v1\nmetadata: {name: s}"}, "no object here .* only Secret"),
        ({"manifests": "kind: Pod\napiVersion: v1\nmetadata: {name: p}"}, "manifests: line 1: Pod p: spec"),
        ({"kubelet": (KubeletChange({"topologyPolicy": "none"}),)}, "'topologyPolicy' is not among the settings"),
        ({"kubelet": (KubeletChange({"cpuManagerPolicy": "static"}, ("a",)),)}, "Node a: its topology is not known"),
    ],
)
def test_a_change_that_cannot_be_made_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        apply_what_if(SMALL, WhatIf(**changes))


def test_settings_that_kubelet_would_refuse_are_refused():
    with pytest.raises(InputError, match="Node a: topologyManagerPolicy"):
        fates(pinning(1), kubelet=kubelet_changes(["topologyManagerPolicy=strict"]))


@pytest.mark.parametrize("text", ["a=0", "a=two", "a=5001", "a=²"])
def test_a_count_of_nodes_is_a_plain_number_within_the_limit(text):
    with pytest.raises(InputError, match="NODE=COUNT"):
        added_nodes(text)


def test_a_what_if_file_reads_as_people_save_it():
    text = "drainNodes: [a]\r\naddNodes:\r\n- {like: b, count: 2}\r\n"
    assert read_what_if(text.encode("utf-16"), "f") == WhatIf(add_nodes=(AddedNodes("b", 2),), drain_nodes=("a",))
    with pytest.raises(InputError, match=r"f: .*drain"):
        read_what_if(b"drain: [a]", "f")


def test_the_difference_of_two_reports_puts_what_matters_first():
    bigger = manifest(*gpu_node("b", 3), b.pod("new")).decode()
    changed = apply_what_if(SMALL, WhatIf(manifests=bigger, remove_pods=("fits",)))
    before, after = allocator.simulate(SMALL).pods, allocator.simulate(changed).pods
    assert [(pod.name, pod.change) for pod in difference(before, after).pods] == [
        ("default/too-big", "now placed"),
        ("default/new", "added"),
        ("default/fits", "removed"),
    ]
    assert (difference(before, before).changes, difference(before, before).unchanged) == ({}, 2)


@pytest.mark.parametrize("name", ["=cmd()", "+1", "-1", "@SUM(A1)", " =1", "\t=1"])
def test_no_cell_of_the_csv_is_a_formula(name):
    report = allocator.simulate(Cluster([b.node(name), b.pod("p", metadata={"namespace": name})]))
    (row,) = csv.DictReader(io.StringIO(pods_csv(report.pods)))
    assert (row["pod"], row["node"], row["outcome"]) == (f"'{name}/p", f"'{name}", "placed")


def test_exported_claims_read_back_and_hold_their_devices():
    served = b.device_class(extendedResourceName="example.com/gpu")
    cluster = SMALL.changed(put=[served, b.pod("plain", {"example.com/gpu": 1})])
    claims = read(claims_yaml(cluster, allocator.simulate(cluster).pods).encode(), "claims").objects
    assert [(claim.status.reserved_for[0].name, claim.spec.devices.requests[0].exactly.count) for claim in claims] == [
        ("fits", 2),
        ("plain", 1),
    ]
    assert set(fates(cluster.changed(put=claims)).values()) == {"not_enough_free_devices"}


def test_memory_that_the_state_file_gives_a_pod_is_freed_with_it_and_by_another_policy():
    old = b.pod("old", nodeName="a", metadata={"uid": "1"})
    blocks = tuple(MemoryBlock("", "main", "memory", 2**30, (0,), pod_uid=uid) for uid in "12")
    cluster = pinning(2, old, memory_blocks=blocks)
    assert apply_what_if(cluster, WhatIf(remove_pods=("old",))).facts["a"].memory_blocks == blocks[1:]
    reserved = [{"numaNode": 0, "limits": {"memory": "100Mi"}}]
    for settings, left in (({"memoryManagerPolicy": "None"}, blocks), ({"reservedMemory": reserved}, ())):
        assert apply_what_if(cluster, WhatIf(kubelet=(KubeletChange(settings),))).facts["a"].memory_blocks == left
