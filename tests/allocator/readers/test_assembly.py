import pytest

from allocator.model.errors import InputError
from allocator.readers import assemble, load, read_objects
from tests.allocator.readers.machines import RESOURCE_TOPOLOGY, SERVER, machine_of, node_file
from tests.allocator.readers.manifests import as_list, manifest, pod, resource_slice, workload

OWNED_BY_WEB = {"ownerReferences": [{"kind": "Deployment", "name": "web", "controller": True}]}


def made(*items):
    """The names of the pods that assembling adds."""
    given = read_objects(items)
    cluster = assemble(given)
    assert list(assemble(cluster).pods) == list(cluster.pods)
    return [item.name for item in cluster.pods.values() if item not in given]


def test_slices_imply_their_nodes():
    per_device = resource_slice("pool", [{"name": "d", "nodeName": "c"}], nodeName="", perDeviceNodeSelection=True)
    real = manifest("Node", "a", metadata={"labels": {"real": "yes"}})
    nodes = assemble(read_objects([real, resource_slice("a", []), resource_slice("b", []), per_device])).nodes
    assert {name: node.labels for name, node in nodes.items()} == {
        "a": {"real": "yes"},
        "b": {"kubernetes.io/hostname": "b"},
        "c": {"kubernetes.io/hostname": "c"},
    }


def test_a_workloads_pods_share_its_template_and_take_its_place():
    items = [pod("before"), workload("Deployment", "web", replicas=2), pod("after")]
    _, first, second, _ = assemble(read_objects(items)).pods.values()
    assert first.is_pending
    assert first.spec is second.spec
    assert first.metadata.labels == {"app": "web"}
    assert [(o.kind, o.name, o.controller) for o in first.metadata.owner_references] == [("Deployment", "web", True)]


@pytest.mark.parametrize("replica_sets", [[], [workload("ReplicaSet", "web-5d9c", OWNED_BY_WEB, replicas=3)]])
def test_a_deployment_makes_only_the_pods_that_it_lacks(replica_sets):
    owner = ("ReplicaSet", "web-5d9c")
    pods = [pod("web-0", owner), pod("b", owner, "Pending"), pod("evicted", owner, "Failed"), pod("stranger")]
    assert made(workload("Deployment", "web", replicas=3), *replica_sets, *pods) == ["web-1"]


def test_a_replica_set_acts_alone_when_its_deployment_is_absent():
    replica_set = workload("ReplicaSet", "web-5d9c", OWNED_BY_WEB, replicas=2)
    assert made(replica_set, pod("a", ("ReplicaSet", "web-5d9c"))) == ["web-5d9c-0"]


def test_a_stateful_set_fills_its_missing_ordinals():
    assert made(workload("StatefulSet", "db", replicas=3, ordinals={"start": 1}), pod("db-2")) == ["db-1", "db-3"]


def test_workloads_of_one_name_keep_their_pods_apart():
    assert len(made(*(workload(kind, "same") for kind in ("Deployment", "Job", "StatefulSet")))) == 3


@pytest.mark.parametrize(
    ("spec", "status", "count"),
    [
        ({}, None, 1),
        ({"parallelism": 4}, None, 4),
        ({"parallelism": 4, "completions": 3}, None, 3),
        ({"parallelism": 4, "completions": 10}, {"succeeded": 8}, 2),
        ({"parallelism": 4}, {"succeeded": 1}, 0),
        ({"suspend": True}, None, 0),
        ({}, {"conditions": [{"type": "Failed", "status": "True"}]}, 0),
        ({}, {"conditions": [{"type": "Failed", "status": "False"}]}, 1),
    ],
)
def test_a_job_runs_as_many_pods_as_its_controller_would(spec, status, count):
    assert len(made(workload("Job", "train", status=status, **spec))) == count


def test_replicas_are_limited():
    with pytest.raises(InputError, match=r"Deployment default/web: spec.replicas: .* 150,000 pods"):
        made(workload("Deployment", "web", replicas=2**31 - 1))


def test_the_replica_limit_names_the_file_with_the_copy_that_counts(tmp_path):
    for name, workload_name, replicas in (("a", "web", 1), ("b", "web", 10**6), ("c", "other", 1)):
        (tmp_path / f"{name}.json").write_text(as_list(workload("Deployment", workload_name, replicas=replicas)))
    with pytest.raises(InputError, match=r"b\.json: Deployment default/web: spec.replicas"):
        load([tmp_path])


def cpu_slice(node):
    names = ("cpuID", "coreID", "socketID", "numaNodeID", "cacheL3ID")
    devices = [
        {"name": f"cpudev{row[0]}", "attributes": {f"dra.cpu/{n}": {"int": v} for n, v in zip(names, row, strict=True)}}
        for row in SERVER.rows
    ]
    return resource_slice(node, devices, driver="dra.cpu")


def test_a_cpu_drivers_slices_stand_in_for_a_topology_file():
    files = {"c": [node_file(SERVER.lscpu_p())]}
    facts = assemble(read_objects(map(cpu_slice, "abc")), files).facts
    assert facts["a"].machine.cpus == machine_of(SERVER.hwloc()).cpus
    assert facts["a"] is facts["b"]
    assert [facts[node].machine.from_slices for node in "ac"] == [True, False]


def test_a_topology_of_another_size_than_the_node_is_reported():
    node = manifest("Node", "a", status={"capacity": {"cpu": "64"}})
    facts = assemble(read_objects([node]), {"a": [node_file(SERVER.lscpu_p())]}).facts["a"]
    assert facts.contradictions == ("The Node has a capacity of 64 CPUs, but its topology has 32 online.",)


def test_node_files_go_to_the_node_that_they_or_the_caller_name(tmp_path):
    dump, folder = tmp_path / "dump.json", tmp_path / "worker"
    dump.write_text(as_list(manifest("Node", "worker")))
    (tmp_path / "zones.yaml").write_text(RESOURCE_TOPOLOGY)
    folder.mkdir()
    (folder / "lscpu.txt").write_text(SERVER.lscpu_p())
    facts = load([tmp_path], [("worker", folder)]).facts["worker"]
    assert (len(facts.machine.cpus), len(facts.zones)) == (32, 1)
    assert list(load([], [("alone", folder)]).nodes) == ["alone"]
    with pytest.raises(InputError, match="no node called 'wroker'"):
        load([dump], [("wroker", folder)])
    with pytest.raises(InputError, match="--node-file NODE="):
        load([dump, folder / "lscpu.txt"])
    with pytest.raises(InputError, match="expected a topology"):
        load([dump], [("worker", dump)])
