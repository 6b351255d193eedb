import pytest

from allocator.analysis.scaling import read_policy, screened_policy
from allocator.model.base import to_json
from allocator.model.errors import InputError

POLICY = """\
nodeGroups:
  - {name: h100, like: h100-a, max: 20}
limits:
  - {name: h100-cards, driver: gpu.nvidia.com, attribute: productName, value: NVIDIA H100 80GB HBM3, max: 40}
"""
NODE = "{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {capacity: {cpu: 4}}}"


def read(text):
    return read_policy(text.encode(), "policy.yaml")


def bounds(text):
    return {limit.name: (limit.least, limit.most) for limit in read(text).limits}


@pytest.mark.parametrize(
    "saved",
    [
        POLICY.encode("utf-16"),
        POLICY.replace("\n", "\r\n").encode("utf-8-sig"),
        f"$ cat policy.yaml\n{POLICY}".encode(),
        f"---\n{POLICY}---\n".encode(),
        to_json(read(POLICY)),
    ],
)
def test_a_policy_reads_the_same_however_it_was_saved(saved):
    assert read_policy(saved, "") == read(POLICY)


@pytest.mark.parametrize(
    "text",
    [
        "flags: [--cores-total=8:40, --memory-total=1:64, --max-nodes-total=9, '--gpu-total=a100:0:16']",
        "flags: --cores-total 8:40 --memory-total 1:64 --max-nodes-total 9 --gpu-total a100:0:16",
        "{coresTotal: '8:40', memoryTotal: '1:64', maxNodesTotal: 9, gpuTotal: ['a100:0:16']}",
        "--cores-total: 8:40\nmemory-total: 1:64\nmax-nodes-total: 9\ngpu-total: a100:0:16",
    ],
)
def test_the_autoscalers_flags_are_limits(text):
    assert bounds(text) == {
        "cores-total": (8, 40),
        "memory-total": (1 << 30, 64 << 30),
        "max-nodes-total": (None, 9),
        "gpu-total/a100": (None, 16),
    }


def test_no_more_than_0_nodes_means_no_limit_as_in_the_autoscaler():
    assert bounds("flags: [--max-nodes-total=0]") == {}


def test_capacity_quotas_beside_the_policy_are_limits():
    quota = """
apiVersion: autoscaling.x-k8s.io/v1alpha1
kind: CapacityQuota
metadata: {name: team}
spec: {selector: {matchLabels: {team: a}}, limits: {resources: {cpu: 64, memory: 1Ti, nodes: 3, nvidia-l4: 8}}}
"""
    assert [(limit.name, limit.subject, limit.most) for limit in read(f"{POLICY}---{quota}").limits[1:]] == [
        ("team/cpu", "cores where team=a", 64),
        ("team/memory", "memory where team=a", 1 << 40),
        ("team/nodes", "nodes where team=a", 3),
        ("team/nvidia-l4", "GPU type nvidia-l4 where team=a", 8),
    ]


def test_manifests_keep_no_secret_and_screening_again_changes_nothing():
    daemon = "{apiVersion: v1, kind: Pod, metadata: {name: d}, spec: {containers: [{name: c, args: [s3cret]}]}}"
    policy = read(f"nodeGroups: [{{name: z, manifests: [{NODE}, {daemon}]}}]\nflags: [--cores-total=0:9]")
    assert b"s3cret" not in to_json(policy)
    assert screened_policy(policy) == policy


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "the file is empty"),
        ("- {name: a}", "expected a mapping"),
        ("limits: []\n---\nlimits: [{resource: nodes, max: 1}]", "the file holds more than one policy"),
        (NODE, "kind: expected a policy or a CapacityQuota, not a Node"),
        ("nodegroups: []", "nodegroups: unknown key; did you mean nodeGroups?"),
        ("nodeGroups: [{name: a, like: a, maxSize: 3}]", "nodeGroups[0].maxSize: unknown key; did you mean max?"),
        ("nodeGroups: [{like: a}]", "nodeGroups[0].name: this field is required"),
        ("nodeGroups: [{name: a}]", "nodeGroups[0]: give either like"),
        ("nodeGroups: [{name: a/b, like: a}]", "nodeGroups[0].name: new nodes are named after it"),
        ("nodeGroups: [{name: a, like: a}, {name: a, like: b}]", "nodeGroups[1].name: another is called a"),
        ("nodeGroups: [{name: a, like: a, max: -1}]", "nodeGroups[0].max: expected a whole number >= 0"),
        ("nodeGroups: [{name: a, like: a}]\nexpander: price", "nodeGroups[0].price: the price expander needs"),
        ("nodeGroups: [{name: a, manifests: [{kind: Node}]}]", "nodeGroups[0].manifests: "),
        (f"nodeGroups: [{{name: a, manifests: [{NODE}, {NODE.replace('n1', 'n2')}]}}]", "nodeGroups[0].manifests: exp"),
        ("limits: [{max: 1}]", "limits[0]: give one of resource"),
        ("limits: [{resource: cores, driver: d, max: 1}]", "limits[0]: give one of resource"),
        ("limits: [{resource: gpus, max: 1}]", "limits[0].resource: unknown value"),
        ("limits: [{driver: d}]", "limits[0]: give min, max or both"),
        ("limits: [{driver: d, value: x, max: 1}]", "limits[0].attribute: a value needs"),
        ("limits: [{driver: d, min: 2, max: 1}]", "limits[0].min: 2 is above the maximum of 1"),
        ("limits: [{driver: d, max: lots}]", "limits[0].max: 'lots' is not a quantity"),
        ("limits: [{driver: d, max: -1}]", "limits[0].max: expected a whole amount"),
        ("limits: [{resource: memory, max: 512}]", "limits[0].max: that is 512 bytes; give a unit, as in 512Gi"),
        ("limits: [{cel: 'device.', max: 1}]", "limits[0].cel: "),
        ("limits: [{driver: d, max: 1, nodeSelector: {matchLabels: {}, zone: a}}]", "limits[0].nodeSelector: "),
        ("limits: [{driver: d, max: 1, nodeSelector: {gpu: true}}]", "limits[0].nodeSelector[gpu]: expected text"),
        ("expander: random", "expander: 'random' is not one of least-waste"),
        ("flags: [--cores-total=9]", "--cores-total: '9' is not of the form MIN:MAX"),
        ("flags: [--cores-total=9:1]", "--cores-total: the minimum of 9:1 is above"),
        ("flags: [--scan-interval=1s]", "flags: '--scan-interval' is not one of"),
        ("limits: " + "[" * 5000, ""),
    ],
)
def test_a_bad_policy_is_refused_with_its_file_and_field(text, message):
    with pytest.raises(InputError) as refused:
        read(text)
    assert str(refused.value).startswith(f"policy.yaml: {message}")
