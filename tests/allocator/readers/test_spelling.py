import json
import re

import pytest
from kubernetes import client

from allocator.model.base import to_plain
from allocator.model.meta import UNKNOWN_FIELDS
from allocator.readers import KINDS, read, read_objects
from allocator.readers.spelling import drop_unknown_fields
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
    workload,
)

VOLCANO = "scheduling.volcano.sh/v1beta1"
SELECTORS = [{"cel": {"expression": "false"}}]
PARTITION = {"name": "a", "consumesCounters": [{"counterSet": "gpu"}]}


def container(**fields):
    return pod("p", containers=[{"name": "main"} | fields])


@pytest.mark.parametrize(
    ("item", "field", "advice"),
    [
        (claim(request(selector=SELECTORS)), "requests[0].exactly.selector", "did you mean selectors?"),
        (claim(request(cuont=2)), "exactly.cuont", "did you mean count?"),
        (claim(request(allocation_mode="All")), "exactly.allocation_mode", "did you mean allocationMode?"),
        (claim(request(selector=SELECTORS)["exactly"] | {"name": "a"}, api_version=f"{DRA}beta1"), ".selector", "mean"),
        (claim(request() | {"count": 2}), "requests[0].count", "it belongs under exactly"),
        (claim(request() | {"constraints": []}), "requests[0].constraints", "it belongs one level up"),
        (claim(request(), constraint=[]), "spec.devices.constraint", "did you mean constraints?"),
        (claim(request(), api_version=f"{DRA}beta1"), "apiVersion", "only since v1beta2"),
        (claim(request()) | {"kind": "ResourceClam"}, "kind", "expected ResourceClaim"),
        (claim(request(), api_version="resources.k8s.io/v1"), "apiVersion", f"expected {DRA}"),
        (resource_slice("a", [{"name": "a", "basic": {}}]), "spec.devices[0].basic", "only v1beta1"),
        (resource_slice("a", [{"name": "a", "atributes": {}}]), "spec.devices[0].atributes", "mean attributes?"),
        (resource_slice("a", [PARTITION | {"taint": []}]), "spec.devices[0].taint", "did you mean taints?"),
        (resource_slice("a", [PARTITION | {"capacity": {"m": {"value": 1, "requestpolicy": {}}}}]), "[m].req", "mean"),
        (resource_slice("a", [{"name": "a", "taints": [{"key": "k", "effect": "noschedule"}]}]), "effect", "NoSch"),
        (pod("p", nodeselector={"a": "b"}), "Pod p: spec.nodeselector", "did you mean nodeSelector?"),
        (container(resources={"limit": {"cpu": 1}}), "containers[0].resources.limit", "did you mean limits?"),
        (container(limits={"cpu": 1}), "containers[0].limits", "it belongs under resources"),
        (container(tolerations=[]), "containers[0].tolerations", "it belongs one level up"),
        (container(restartPolicy="always"), "containers[0].restartPolicy", "did you mean Always?"),
        (container(ports=[{"hostPort": 80, "protocol": "tcp"}]), "ports[0].protocol", "did you mean TCP?"),
        (manifest("PodGroup", "g", VOLCANO, spec={"minMembers": 4}), "spec.minMembers", "did you mean minMember?"),
        (workload("Deployment", "d", replica=3), "spec.replica", "did you mean replicas?"),
        (workload("Job", "j", paralellism=3), "spec.paralellism", "did you mean parallelism?"),
        (manifest("Node", "a", metadata={"lables": {}}), "metadata.lables", "did you mean labels?"),
        (manifest("Node", "a", allocatable={}), "allocatable", "it belongs under status"),
        ({"cpuManagerPolicy": "static", "topologyManagerpolicy": "restricted"}, "Managerpolicy", "did you mean"),
    ],
)
def test_a_slip_that_would_change_the_answer_is_refused(item, field, advice):
    place, _, problem = refusal(json.dumps(item)).rpartition(field)
    assert place.startswith("input: ")
    assert advice in problem


def test_the_apis_other_fields_and_slips_in_them_are_dropped():
    fields = {"restartPolicy": "Never", "hostname": "h", "containers": [{"name": "main", "comand": ["x"]}]}
    (read_pod,) = read_objects([pod("p", **fields)])
    assert (to_plain(read_pod.spec), read_pod.metadata.annotations) == ({"containers": [{"name": "main"}]}, {})


def with_every_field(api_type):
    """A value of one of the Kubernetes client's types."""
    if listed := re.fullmatch(r"[lL]ist\[(.+)\]", api_type):
        return [with_every_field(listed[1])]
    if mapped := re.fullmatch(r"[dD]ict[(\[]str, (.+)[)\]]", api_type):
        return {"key": with_every_field(mapped[1])}
    if (model := getattr(client, api_type, None)) is None:
        return "value"
    return {model.attribute_map[name]: with_every_field(inner) for name, inner in model.openapi_types.items()}


@pytest.mark.parametrize(
    ("api_type", "kind"),
    [(name, kind) for kind in KINDS for name in (f"V1{kind}", f"ResourceV1{kind}") if hasattr(client, name)],
)
def test_no_field_of_the_real_api_is_taken_for_a_slip(api_type, kind):
    unknown = drop_unknown_fields(with_every_field(api_type), KINDS[kind])
    assert len(unknown) <= 4  # Each version of Kubernetes adds a few.


def test_the_other_fields_of_a_pod_group_are_dropped():
    (group,) = read_objects([manifest("PodGroup", "g", VOLCANO, spec={"minTaskMember": {}, "minResources": {}})])
    assert group.metadata.annotations == {}


def test_a_field_of_a_later_version_is_noted_on_each_object_without_its_value():
    items = [claim(request(derivedAttributes="secret"), name=name) for name in "ab"]
    notes = [item.metadata.annotations for item in objects(as_list(*items))]
    assert notes == [{UNKNOWN_FIELDS: "spec.devices.requests[0].exactly.derivedAttributes"}] * 2


def test_v1beta1_alternatives_are_read_as_the_api_server_writes_them():
    written = {"name": "gpu", "deviceClassName": "", "firstAvailable": [{"name": "a", "deviceClassName": "gpu"}]}
    (read_claim,) = read_objects([claim(written, api_version=f"{DRA}beta1")])
    assert list(read_claim.spec.devices.requests[0].alternatives) == ["gpu/a"]


@pytest.mark.parametrize("fields", [{}, {"count": 1}, {"allocationMode": "All"}, {"allocationMode": "All", "count": 1}])
def test_a_count_is_written_back_only_if_it_was_given(fields):
    (read_claim,) = read_objects([claim(request(**fields))])
    assert to_plain(read_claim.spec)["devices"]["requests"] == [request(**fields)]


@pytest.mark.parametrize(
    "below",
    [
        *("me@mac ~ % ", "%\nme@mac ~ % ", "[root@a ~]# ", "me@a:~$ kubectl get pods", "C:\\Users\\me>", "EOF\n"),
        *("\u279c  lab git:(main) \u2717 ", "~/lab on main\n\u276f ", "\n(base) me@a ~/lab (main)> \n\n"),
    ],
)
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(manifest("Node", "a%", metadata={"labels": {"a": "} 5%"}})),
        json.dumps(manifest("Node", "a%"), indent=2) + "\n",
        "apiVersion: v1\nkind: Node\nmetadata:\n  name: a%\n",
        "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Node, metadata: {name: a%}} # > \n",
    ],
)
def test_a_prompt_below_the_content_is_left_out(content, below):
    assert [item.name for item in read((content + below).encode(), "input").objects] == ["a%"]
