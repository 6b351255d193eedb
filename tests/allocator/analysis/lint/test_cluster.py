import re
from pathlib import Path

import pytest

from allocator.analysis.lint import lint
from allocator.model.base import from_plain, to_plain
from allocator.model.claims import ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.gates import FeatureGates
from allocator.model.kubelet import KubeletSettings
from allocator.readers import assemble, load, read_objects
from allocator.scheduling import simulate
from tests import builders as b
from tests.benchmarks.generator import generate

ROOT = Path(__file__).parents[4]
MODEL = f"device.attributes['{b.GPU}'].model"
SHAREABLE = {"allowMultipleAllocations": True, "capacity": {"memory": {"value": "10Gi"}}}


def findings(*objects, facts=None, gates=None):
    return lint(Cluster(objects, facts), gates or FeatureGates())


def verdicts(*objects, **options):
    return [(finding.severity, finding.code) for finding in findings(*objects, **options)]


def gpus(node="n", **fields):
    return b.resource_slice(node, [b.device(f"gpu-{n}", model="H100", numa=n) for n in range(2)], **fields)


def holder(name, *devices, pod_uid="", **fields):
    results = [{"request": "gpu", "driver": b.GPU, "pool": "n", "device": each} | fields for each in devices]
    status = {"allocation": {"devices": {"results": results}}, "reservedFor": [{"name": name, "uid": pod_uid}]}
    return [b.pod(name, claims=[name], nodeName="n", metadata={"uid": "now"}), b.claim(name, status=status)]


def partitions(*draws, published=4):
    def memory(amount):
        return {"memory": {"value": amount}}

    pool = {"resourceSliceCount": 2}
    drawing = [{"consumesCounters": [{"counterSet": "card", "counters": memory(amount)}]} for amount in draws]
    return [
        b.resource_slice(
            "n", [], name="sets", pool=pool, sharedCounters=[{"name": "card", "counters": memory(published)}]
        ),
        b.resource_slice("n", [b.device(f"part-{n}", each) for n, each in enumerate(drawing)], pool=pool),
    ]


def test_a_sound_cluster_has_no_findings():
    waiting = [b.template("t", b.request(selector=f"{MODEL} == 'H100'")), b.pod("p", templates=["t"])]
    assert findings(b.node("n"), b.device_class(), gpus(), *b.running("old", "n", "gpu-0"), *waiting) == []


@pytest.mark.parametrize("seed", range(3))
def test_generated_clusters_have_no_errors_before_or_after_their_pods_are_placed(seed):
    cluster = assemble(read_objects(generate(20, 40, 0.6, seed)))
    placed = [
        from_plain(
            {"metadata": {"name": f"new-{n}-{m}"}, "status": {"allocation": to_plain(allocation)}}, ResourceClaim
        )
        for n, pod in enumerate(simulate(cluster).pods)
        for m, allocation in enumerate(pod.claims.values())
    ]
    assert placed
    assert {finding.code for finding in lint(cluster, FeatureGates())} <= {"outdated_slice"}
    after = {finding.code for finding in lint(cluster.changed(put=placed), FeatureGates())}
    assert not after & {"device_held_twice", "counters_overdrawn", "capacity_overdrawn", "device_not_published"}


def test_a_real_dump_has_only_the_errors_that_keep_its_pods_pending():
    found = lint(load([ROOT / "tests/allocator/readers/data/dump-v1beta2.json.gz"]), FeatureGates())
    errors = {(each.code, each.object.split("/")[2][:13]) for each in found if each.severity == "error"}
    assert errors == {("device_class_missing", "missing-class"), ("selector_fails", "selector-typo")}


def test_a_pool_short_of_a_slice_is_an_error():
    (finding,) = findings(gpus(pool={"resourceSliceCount": 2}))
    assert (finding.severity, finding.code) == ("error", "pool_incomplete")
    assert "it has 1 slice and says it has 2" in finding.message


def test_slices_that_disagree_on_their_number_are_an_error():
    other = b.resource_slice("n", [], name="z", pool={"resourceSliceCount": 3})
    assert "disagree on resourceSliceCount: 2 and 3" in findings(gpus(pool={"resourceSliceCount": 2}), other)[0].message


def test_nodes_that_share_a_pool_name_are_told_so():
    (finding,) = findings(*(gpus(node, pool={"name": "default"}) for node in "ab"))
    assert "Each node needs a pool name of its own" in finding.message


def test_a_slice_of_an_older_generation_is_stale():
    (finding,) = findings(gpus(name="old"), gpus(pool={"generation": 2}))
    assert (finding.severity, finding.code, finding.object) == ("warning", "stale_slice", "ResourceSlice/old")


def test_a_device_in_two_slices_or_a_missing_counter_set_makes_the_pool_invalid():
    assert verdicts(*(gpus(name=name, pool={"resourceSliceCount": 2}) for name in "ab")) == [("error", "pool_invalid")]
    other = b.resource_slice("n", [], name="other", pool={"resourceSliceCount": 2})
    assert verdicts(partitions(1)[1], other) == [("error", "pool_invalid")]


def test_a_device_larger_than_its_counters_never_fits():
    (finding,) = findings(*partitions(4, 5))
    assert finding.message.startswith("Device part-1 draws 5 memory from counter set card, which has 4")


def test_a_slice_for_no_node_is_reported_only_beside_real_nodes():
    rack = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "rack", "operator": "In", "values": ["a"]}]}]}
    slices = [gpus("gone"), gpus("fabric", nodeName="", nodeSelector=rack)]
    assert lint(assemble(slices), FeatureGates()) == []
    assert verdicts(*slices, b.node("n")) == [("warning", "slice_reaches_no_node")] * 2
    assert verdicts(slices[1], b.node("n", {"rack": "a"})) == []


def test_an_attribute_of_two_types_is_a_warning():
    assert verdicts(gpus(), b.resource_slice("m", [b.device("d", numa="0")])) == [("warning", "attribute_type_varies")]


def test_a_selector_that_fails_on_one_device_of_the_class_is_an_error():
    bare = b.resource_slice("m", [b.device("bare")])
    nic = b.resource_slice("m", [b.device("nic")], driver="net.example.com")
    template = b.template("t", b.request(selector=f"{MODEL} == 'H100'"))
    assert findings(b.device_class(), gpus(), nic, template) == []
    (finding,) = findings(b.device_class(), gpus(), bare, template)
    assert (finding.severity, finding.code) == ("error", "selector_fails")
    assert "fails on 1 device, such as bare in m-gpu.example.com" in finding.message


def test_a_class_whose_selector_fails_on_another_drivers_devices_is_an_error_of_the_class_alone():
    unguarded = b.device_class(selectors=[{"cel": {"expression": f"{MODEL} == 'H100'"}}])
    nic = b.resource_slice("n", [b.device("nic")], driver="net.example.com")
    (finding,) = findings(unguarded, gpus(), nic, b.claim("c", b.request(selector="true")))
    assert (finding.code, finding.object) == ("selector_fails", f"DeviceClass/{b.GPU}")


def test_a_missing_class_is_an_error_unless_the_input_has_no_classes():
    claim = b.claim("c", b.request(deviceClassName="gpu.exmaple.com"))
    (finding,) = findings(b.device_class(), gpus(), claim)
    assert (finding.severity, finding.code) == ("error", "device_class_missing")
    assert finding.message.endswith(f"The nearest is {b.GPU}.")
    assert verdicts(gpus(), claim) == [("warning", "device_class_missing")]


def test_a_constraint_on_an_attribute_that_nobody_publishes_is_an_error():
    def constrained(attribute, request=None):
        claim = b.claim("c", request or b.request(), constraints=[{"matchAttribute": attribute}])
        return findings(b.device_class(), gpus(), claim)

    assert constrained(f"{b.GPU}/numa") == []
    (finding,) = constrained("resource.kubernetes.io/numa")
    assert (finding.severity, finding.code) == ("error", "constraint_attribute_missing")
    assert finding.message.endswith(f"The nearest is {b.GPU}/numa.")


def test_a_constraint_is_only_a_warning_while_another_alternative_can_meet_it():
    def alternatives(*constrained):
        request = {"name": "gpu", "firstAvailable": [b.exactly(name=name) for name in "ab"]}
        claim = b.claim("c", request, constraints=[{"requests": constrained, "matchAttribute": "a.b/c"}])
        return verdicts(b.device_class(), gpus(), claim)

    assert alternatives("gpu/a") == [("warning", "constraint_attribute_missing")]
    assert alternatives("gpu") == [("error", "constraint_attribute_missing")]


def test_requests_that_no_device_could_ever_serve_are_reported():
    def of(request, **options):
        shareable = b.resource_slice("n", [b.device("d", SHAREABLE)])
        return verdicts(b.device_class(), shareable, b.claim("c", request), **options)

    assert of(b.request(capacity={"requests": {"memory": "10Gi"}})) == []
    assert of(b.request(capacity={"requests": {"memory": "11Gi"}})) == [("warning", "capacity_never_fits")]
    assert of(b.request(count=33)) == [("error", "too_many_devices")]
    assert of(b.request(selector="false")) == [("warning", "selector_matches_nothing")]
    assert of(b.request(adminAccess=True), gates=FeatureGates(admin_access=False)) == [("error", "invalid_claim")]


def test_a_pod_that_waits_for_a_template_that_is_not_there_is_a_warning():
    assert verdicts(b.pod("p", templates=["t"])) == [("warning", "claim_missing")]


def test_a_device_held_twice_is_an_error_unless_one_holder_has_admin_access():
    (finding,) = findings(gpus(), *holder("a", "gpu-0"), *holder("b", "gpu-0"))
    assert (finding.severity, finding.code) == ("error", "device_held_twice")
    assert "default/a and default/b" in finding.message
    assert findings(gpus(), *holder("a", "gpu-0"), *holder("b", "gpu-0", adminAccess=True)) == []


@pytest.mark.parametrize(("second", "expected"), [("4Gi", []), ("5Gi", [("error", "capacity_overdrawn")])])
def test_shares_may_add_up_to_the_capacity_and_no_more(second, expected):
    shares = [
        item
        for name, amount in (("a", "6Gi"), ("b", second))
        for item in holder(name, "d", shareID=name, consumedCapacity={"memory": amount})
    ]
    assert verdicts(b.resource_slice("n", [b.device("d", SHAREABLE)]), *shares) == expected
    assert verdicts(b.resource_slice("n", [b.device("d")]), *shares) == [("error", "device_held_twice")]


def test_overdrawn_counters_name_the_claims():
    held = [*holder("a", "part-0"), *holder("b", "part-1")]
    assert findings(*partitions(2, 2), *held) == []
    (finding,) = findings(*partitions(2, 3), *held)
    assert (finding.severity, finding.code, finding.object) == ("error", "counters_overdrawn", "ResourceSlice/sets")
    assert "by default/a and default/b: 5 of 4 memory" in finding.message


def test_a_held_device_that_is_no_longer_published_is_a_warning_if_there_are_slices():
    assert verdicts(gpus(), *holder("a", "gpu-9")) == [("warning", "device_not_published")]
    assert verdicts(*holder("a", "gpu-9")) == []


def test_a_claim_of_a_pod_that_is_gone_replaced_or_finished_is_a_warning():
    claim, gone = holder("a", "gpu-0")[1], [("warning", "pod_gone")]
    assert verdicts(gpus(), claim, b.pod("other")) == gone
    assert verdicts(gpus(), *holder("a", "gpu-0", pod_uid="before")) == gone
    assert verdicts(gpus(), claim, b.pod("a", claims=["a"], status={"phase": "Succeeded"})) == gone
    assert verdicts(gpus(), claim) == [("info", "pod_gone")]


def test_settings_that_kubelet_refuses_and_files_that_disagree_are_findings_of_the_node():
    facts = NodeFacts(kubelet=KubeletSettings(cpu_manager_policy="static"), contradictions=("They disagree.",))
    found = findings(b.node("n"), facts={"n": facts})
    assert [(each.severity, each.code, each.object) for each in found] == [
        ("error", "kubelet_refuses_settings", "Node/n"),
        ("warning", "node_files_disagree", "Node/n"),
    ]


def test_many_objects_with_one_fault_are_one_finding_that_lists_them_and_a_few_are_listed_apart():
    slices = [gpus(f"n{number:03}", pool={"resourceSliceCount": 2}) for number in range(200)]
    (finding,) = findings(*slices)
    assert [finding.object, *finding.also] == [f"ResourceSlice/{item.name}" for item in slices]
    assert finding.message.endswith("Likewise 199 other objects.")
    assert [finding.also for finding in findings(*slices[:5])] == [()] * 5


def test_the_manual_lists_every_code():
    source = "".join(path.read_text() for path in (ROOT / "allocator/analysis/lint").rglob("*.py"))
    codes = set(re.findall(r'Fault\([^,]+, "(\w+)"', source))
    assert len(codes) > 15
    assert codes <= set(re.findall(r"`(\w+)`", (ROOT / "docs/lint.md").read_text()))
