import gzip
import io
import json
from collections import Counter
from pathlib import Path

import pytest
import yaml

from allocator.model.base import to_json
from allocator.model.errors import InputError
from allocator.readers import ObjectDecoder, load, read, read_objects
from tests.allocator.readers.manifests import (
    DRA,
    as_list,
    claim,
    manifest,
    objects,
    pod,
    refusal,
    request,
    resource_slice,
)

DATA = Path(__file__).parent / "data"
GPU = {"name": "gpu-0", "attributes": {"index": {"int": 0}}, "capacity": {"memory": {"value": "80Gi"}}}
PARTITION = GPU | {"consumesCounters": [{"counterSet": "gpu", "counters": {"slices": {"value": "1"}}}]}
NODES = [manifest("Node", "a"), manifest("Node", "b")]


@pytest.mark.parametrize("form", ["dump-v1beta1.json.gz", "dump-v1beta2.json.gz", "raw"])
def test_every_form_of_a_real_dump_gives_the_same_objects(form):
    expected = load([DATA / "dump-managed-fields.yaml.gz"])
    counts = {"Node": 6, "Pod": 36, "DeviceClass": 4, "ResourceSlice": 17, "ResourceClaim": 35}
    assert Counter(item.KIND for item in expected) == counts | {"ResourceClaimTemplate": 29}
    assert {(i.KIND, i.key): i for i in load([DATA / form])} == {(i.KIND, i.key): i for i in expected}


def test_stored_objects_come_back_equal():
    decoder = ObjectDecoder()
    items = list(load([DATA / "raw"]))
    assert [decoder.stored(item.KIND, to_json(item).decode()) for item in items] == items


@pytest.mark.parametrize(
    "text",
    [
        as_list(*NODES),
        json.dumps(NODES),
        "\n".join(map(json.dumps, NODES)),
        "".join(json.dumps(node, indent=4) for node in NODES),
        "\n---\n".join(map(json.dumps, NODES)),
        json.dumps(NODES[:1]) + "\n\n" + as_list(NODES[1]),
        json.dumps({"apiVersion": "v1", "kind": "NodeList", "items": [{"metadata": n["metadata"]} for n in NODES]}),
        as_list(json.loads(as_list(*NODES))),
        "---\n# nothing\n---\n" + yaml.dump_all(NODES),
        yaml.dump(NODES),
        f"```yaml\n{yaml.dump(NODES)}```\n".replace(" ", "\N{NO-BREAK SPACE}"),
        "".join(yaml.dump(json.loads(as_list(node))) for node in NODES),
        "{apiVersion: v1, kind: Node, metadata: {name: a},}\n---\n" + json.dumps(NODES[1]),
        "ops@box:~$ kubectl get nodes -o json\nWarning: deprecated\n" + as_list(*NODES) + "\nops@box:~$ ",
        "[root@box ~]# kubectl get nodes -o yaml\n" + yaml.dump_all(NODES) + "[root@box ~]# \n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_objects_are_found_however_they_are_wrapped(text, encoding):
    data = text.replace("\n", "\r\n").encode(encoding)
    assert [node.name for node in read(data, "input").objects] == ["a", "b"]
    assert read(gzip.compress(data), "input") == read(text.encode(), "input")


def test_a_folder_gives_its_manifests_and_a_dash_standard_input(tmp_path, monkeypatch):
    (tmp_path / "more").mkdir()
    (tmp_path / "more/a.YAML").write_text(yaml.dump(NODES[0]))
    for name, text in (("README.md", "Not input."), (".hidden.yaml", "{"), ("empty.yaml", "")):
        (tmp_path / name).write_text(text)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(NODES[1]).encode())))
    assert list(load([tmp_path, "-"]).nodes) == ["a", "b"]


def test_a_missing_file_is_named():
    with pytest.raises(InputError, match=r"^absent\.yaml: no such file"):
        load(["absent.yaml"])


def test_other_kinds_and_namesakes_of_other_groups_are_counted():
    others = [manifest("Secret", "a"), manifest("Secret", "b"), manifest("Job", "c", "batch.volcano.sh/v1alpha1")]
    reading = read(as_list(*others).encode(), "input")
    assert (reading.objects, reading.skipped) == ([], {"Secret": 2, "Job.batch.volcano.sh": 1})


def test_v1beta1_is_converted():
    old_slice = resource_slice("a", [{"name": "gpu-0", "basic": PARTITION}], f"{DRA}beta1")
    alternatives = {"name": "any", "firstAvailable": [{"name": "one", "deviceClassName": "gpu"}]}
    old_claim = claim({"name": "gpu", "deviceClassName": "gpu", "count": 2}, alternatives, api_version=f"{DRA}beta1")
    new = [resource_slice("a", [PARTITION]), claim(request(count=2), alternatives)]
    assert read_objects([old_slice, old_claim]) == read_objects(new)


def test_nulls_and_empty_fields_mean_their_defaults():
    config = [{"opaque": {"driver": "d", "parameters": {"kept": None}}}]
    sloppy = [
        claim(request(selectors=None, count=None, allocationMode=""), constraints=None, config=config),
        pod("p", nodeSelector=None, schedulerName="", tolerations=[None]),
        resource_slice("a", [PARTITION | {"taints": None}], sharedCounters=None),
    ]
    clean = read_objects([claim(request(), config=config), pod("p"), resource_slice("a", [PARTITION])])
    assert read_objects(sloppy) == objects(yaml.dump_all(json.loads(json.dumps(sloppy)))) == clean
    assert clean[0].spec.devices.config[0].opaque.parameters == {"kept": None}


@pytest.mark.parametrize(
    "time", ["2027-01-02T05:00:00Z", "2027-01-02 05:00:00Z", "2027-01-02T10:30:00+05:30", "2027-01-02T05:00:00.25Z"]
)
def test_times_are_respelled_so_that_they_sort_as_text(time):
    (item,) = read_objects(
        [pod("p") | {"metadata": {"name": "p", "creationTimestamp": time}, "status": {"startTime": time}}]
    )
    assert item.metadata.creation_timestamp == item.status.start_time == "2027-01-02T05:00:00Z"


def test_generated_names_differ_and_are_repeatable():
    text = as_list(*[pod("") | {"metadata": {"generateName": "job-"}}] * 3)
    names = [item.name for item in objects(text)]
    assert len(set(names)) == 3
    assert all(name.startswith("job-") for name in names)
    assert [item.name for item in objects(text)] == names


def test_the_last_copy_of_an_object_wins():
    (only,) = read_objects([pod("p", nodeName="old"), pod("p", nodeName="new")])
    assert only.spec.node_name == "new"


@pytest.mark.parametrize("dump", [json.dumps, yaml.dump])
def test_equal_parts_are_one_object(dump):
    def with_token(name):
        return pod(name, volumes=[{"name": f"kube-api-access-{name}", "projected": {}}])

    items = [resource_slice("a", [GPU]), resource_slice("b", [GPU]), with_token("a"), with_token("b")]
    items += [claim(request(), name="a"), claim(request(allocationMode=""), name="b")]
    slice_a, slice_b, pod_a, pod_b, claim_a, claim_b = objects(dump(json.loads(as_list(*items))))
    assert slice_a.spec.devices is slice_b.spec.devices
    assert pod_a.spec is pod_b.spec
    assert claim_a.spec is claim_b.spec


@pytest.mark.parametrize("device", [GPU, PARTITION])
def test_devices_that_differ_still_share_their_equal_attributes(device):
    other = device | {"attributes": device["attributes"] | {"uuid": {"string": "b"}}}
    first, second = (
        item.spec.devices[0] for item in read_objects([resource_slice("a", [device]), resource_slice("b", [other])])
    )
    assert first.attributes["index"] is second.attributes["index"]


def test_what_only_passes_api_limits_is_read():
    devices = [PARTITION | {"name": f"gpu-{number}"} for number in range(4096)]
    both = resource_slice("a", devices, sharedCounters=[{"name": "gpu"}])
    large, odd = read_objects([both, claim(request(count=33), request(allocationMode="Some"))])
    assert len(large.spec.devices) == 4096
    assert odd.spec.devices.requests[1].exactly.allocation_mode == "Some"


def with_resources(**requests):
    return pod("p", containers=[{"name": "main", "resources": {"requests": requests}}])


@pytest.mark.parametrize(
    ("item", "message"),
    [
        (claim({"name": "gpu", "deviceClassName": "gpu"}), "requests[0].deviceClassName: there is no such field here"),
        (claim({"name": "gpu"}), "spec.devices.requests[0]: a request needs exactly or firstAvailable"),
        (claim(request(count=0)), "claim: spec.devices.requests[0].exactly.count: the count must be at least 1"),
        (claim(request(count="two")), "exactly.count: expected a whole number, got text"),
        (claim({"name": "gpu", "exactly": {}}), "exactly.deviceClassName: this field is required"),
        (claim(request(capacity={"requests": {"memory": "-1"}})), "requests[memory]: an amount cannot be negative"),
        (with_resources(cpu="-1"), "Pod p: spec.containers[0].resources.requests[cpu]: an amount cannot be negative"),
        (with_resources(cpu="1", memory="1GB", pods="1"), "requests[memory]: '1GB' is not a quantity"),
        (pod("p", nodeSelector={"a": "b", "gpu": True}), "nodeSelector[gpu]: expected text, got true or false: put"),
        (pod("p", resourceClaims=[{"name": "gpu"}]), "spec.resourceClaims[0]: exactly one of"),
        (pod(""), "Pod item 1: metadata.name: this field is required"),
        (manifest("Pod", "p"), "Pod p: spec: this field is required"),
        (resource_slice("a", [GPU, {"name": "b", "attributes": {"x": {}}}]), "spec.devices[1].attributes[x]: an"),
        (resource_slice("a", [{"name": "b", "attributes": {"x": {"int": 0, "bool": False}}}]), "needs exactly one"),
        (resource_slice("a", [PARTITION, {}]), "ResourceSlice a: spec.devices[1].name: this field is required"),
        (resource_slice("a", [], f"{DRA}alpha3"), "apiVersion: resource.k8s.io/v1alpha3 was removed in Kubernetes"),
        (resource_slice("a", [], "resource.k8s.io/v9"), "resource.k8s.io/v9 is not a known version"),
        (manifest("pod", "p"), "pod p: kind: expected Pod"),
        (manifest("Pods", "p"), "Pods p: kind: expected Pod"),
        (manifest("DeviceClasses", "c", DRA), "kind: expected DeviceClass"),
        ({"apiVersion": "v1", "kind": "list", "items": [pod("p")]}, "kind: expected List"),
        ({"apiVersion": "v1", "kind": "PODLIST", "items": [pod("p")]}, "kind: expected PodList"),
        ({"apiVersion": "v1", "kind": "List", "Items": [pod("p")]}, "items: this field is required"),
        (manifest("topology", "t", "kueue.x-k8s.io/v1beta2"), "kind: expected Topology"),
        (manifest("Deployment", "d"), "Deployment d: apiVersion: expected apps/v1"),
        ({"apiVersion": "v1", "metadata": {"name": "a"}}, "kind: this field is required"),
        ({"apiVersion": "v1", "kind": "Status", "code": 403}, "an error that the API server answered with"),
    ],
)
def test_an_unusable_object_is_refused_with_its_place(item, message):
    assert message in refusal(as_list(item))
    assert message in refusal(yaml.dump(json.loads(as_list(item))))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"kind": "Pod",\n\n"spec": ]}', "input: line 3: not valid JSON"),
        (as_list(*NODES)[:-9], "not valid JSON: it is cut short"),
        ("kind: Pod\nspec:\n\tx: 1\n", "input: line 3: not valid YAML"),
        ("kind: List\nitems:\n- kind: Secret\n- kind: Pod\n  apiVersion: v1\n", "input: line 4: Pod item 2"),
        ("apiVersion: v1\nkind: Pod\nkind: Node\n", "line 3: this key appears twice"),
        ("kind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n", "line 3: a key must be text"),
        ("Dear reader\n", "not a known format"),
        ("\n# nothing\n", "the file is empty"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(text, message):
    assert message in refusal(text)


def test_secrets_reach_neither_objects_nor_errors():
    container = {"name": "main", "env": [{"name": "KEY", "value": "hunter2"}], "args": ["hunter2"]}
    leaky = pod("p", containers=[container])
    leaky["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}
    text = as_list(leaky, manifest("Secret", "s", stringData={"key": "hunter2"}))
    assert b"hunter2" not in to_json(objects(text))
    for broken in (text.replace('"hunter2"', "hunter2"), "kind: Secret\ndata: *hunter2", 'kind: "hunter2'):
        assert "hunter2" not in refusal(broken)


def test_a_stored_object_is_not_held_to_checks_that_came_later():
    stored = json.dumps(manifest("Node", "a", spec={"taints": [{"key": "k", "effect": "NoSchedul"}]}))
    assert "did you mean NoSchedule" in refusal(stored)
    assert ObjectDecoder(checks_values=False).stored("Node", stored).spec.taints[0].effect == "NoSchedul"
