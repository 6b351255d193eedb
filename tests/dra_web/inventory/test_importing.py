import random

import pytest

from allocator.analysis.occupancy import summarise
from allocator.model.errors import InputError
from allocator.readers import KINDS, assemble, read
from allocator.scheduling import pending_pods
from dra_web.history.exporting import export_cluster
from dra_web.inventory.importing import import_files, import_upload
from dra_web.inventory.loading import load_cluster, load_node
from dra_web.inventory.models import Node, Pod, StoredObject
from dra_web.inventory.uploads import Upload
from tests import builders as b
from tests.dra_web.files import deployment, gpu_node, manifest, put, small_cluster


def by_kind(cluster):
    return {name: list(cluster.of(kind).values()) for name, kind in KINDS.items()}


def pod_names(cluster, revision=None):
    return [pod.name for pod in load_cluster(cluster, revision).pods.values()]


def test_what_is_loaded_is_what_was_read(cluster):
    revision = put(cluster, *small_cluster(), {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "s"}})
    assert by_kind(load_cluster(cluster)) == by_kind(assemble(small_cluster()))
    assert (revision.number, revision.read["Pod"], revision.skipped) == (1, 3, {"Service": 1})
    assert (cluster.counts["Node"], cluster.pending_pods) == (2, 2)
    assert [(usage.total, usage.used, usage.free) for usage in cluster.types] == [(4, 1, 3)]


def test_an_import_merges_unless_told_to_replace(cluster):
    put(cluster, b.pod("one"), b.pod("two"))
    put(cluster, b.pod("three"), b.pod("one", {"cpu": 1}))
    revision = put(cluster, b.pod("two"), b.pod("four"), replace=True)
    assert (revision.added, revision.changed, revision.removed) == (1, 0, 2)
    assert [pod_names(cluster, number) for number in (1, 2, 3)] == [
        ["one", "two"],
        ["one", "two", "three"],
        ["two", "four"],
    ]
    assert not load_cluster(cluster, 1).pods["default/one"].spec.containers[0].resources.requests


@pytest.mark.parametrize("replace", [False, True])
def test_unchanged_objects_and_nodes_are_not_rewritten(cluster, replace):
    put(cluster, *small_cluster())
    rows, node = set(StoredObject.objects.values_list("id", "until")), Node.objects.get(name="a").pk
    put(cluster, *small_cluster(), *b.running("new", "b", "gpu-1"), replace=replace)
    assert len(set(StoredObject.objects.values_list("id", "until")) - rows) == 2
    assert Node.objects.get(name="a").pk == node
    assert cluster.nodes.get(name="b").free_gpus == 1


def test_a_snapshot_keeps_its_file_order(cluster):
    put(cluster, b.pod("a"), b.pod("c"), b.pod("d"))
    revision = put(cluster, b.pod("d"), b.pod("a"), b.pod("b"), b.pod("c"), replace=True)
    assert pod_names(cluster) == ["d", "a", "b", "c"]
    assert (revision.added, revision.changed) == (1, 1)


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (b"kind: [", "bad.yaml"),
        (manifest(deployment("huge", 10**6)), "^bad.yaml: .*spec.replicas"),
        (manifest(b.node("c", {"note": "a\0b"})), "^bad.yaml: .*NUL"),
        (manifest(deployment("web", 1, nodeSelector={"note": "a\0b"})), "^bad.yaml: .*NUL"),
        (manifest(b.node("c" * 3000)), "^bad.yaml: .*limit"),
    ],
    ids=["syntax", "replicas", "nul", "nul in a template", "long name"],
)
def test_a_refused_import_changes_nothing(cluster, bad, named):
    put(cluster, *small_cluster())
    before = list(StoredObject.objects.values())
    with pytest.raises(InputError, match=named):
        import_files(cluster, [("good.json", manifest(b.pod("new"))), ("bad.yaml", bad)], replace=True)
    cluster.refresh_from_db()
    assert (cluster.revision, list(StoredObject.objects.values())) == (1, before)


def test_an_empty_snapshot_does_not_empty_the_cluster(cluster):
    put(cluster, *small_cluster())
    with pytest.raises(InputError):
        put(cluster, replace=True)


def test_a_workloads_pods_follow_its_replicas_and_its_real_pods(cluster):
    put(cluster, b.node("a"))
    put(cluster, deployment("web", 3), b.pod("later"))
    assert pod_names(cluster) == ["web-0", "web-1", "web-2", "later"]
    owner = {"ownerReferences": [{"kind": "ReplicaSet", "name": "web-abc", "controller": True}]}
    put(cluster, b.pod("real", metadata=owner, nodeName="a"))
    assert pod_names(cluster) == ["web-0", "web-1", "later", "real"]
    put(cluster, deployment("web", 2))
    assert [pod.name for pod in Pod.objects.current(cluster).filter(derived=True)] == ["web-0"]
    import_upload(cluster, Upload(deleted=(("Deployment", "default/web"),)))
    assert (pod_names(cluster), cluster.pending_pods) == (["later", "real"], 1)


def test_slices_alone_imply_their_nodes(cluster):
    put(cluster, gpu_node("a")[1])
    put(cluster, gpu_node("b", 3)[1])
    assert list(cluster.nodes.values_list("name", "gpus")) == [("a", 2), ("b", 3)]


def test_one_node_loads_without_the_others(cluster):
    put(cluster, *small_cluster(), *b.running("elsewhere", "b", "gpu-0"))
    view = load_node(cluster, "a", pod_keys=["default/fits"])
    assert (list(view.nodes), list(view.claims), len(view.slices), len(view.classes)) == (
        ["a"],
        ["default/holder"],
        1,
        1,
    )
    assert list(view.pods) == ["default/holder", "default/fits"]
    assert "missing" not in load_node(cluster, "missing").nodes


def random_change(rng):
    node, other = rng.sample("abcd", 2)
    device = f"gpu-{rng.randrange(2)}"
    name = f"pod-{rng.randrange(5)}"
    results = [{"request": "gpu", "driver": b.GPU, "pool": pool, "device": device} for pool in (node, "fabric")]
    taint = {"taint": {"key": "bad", "effect": "NoSchedule"}, "deviceSelector": {"pool": node}}
    spread = [b.device("gpu-0", {"nodeName": node}), b.device("gpu-1", {"nodeName": other})]
    return rng.choice(
        [
            gpu_node(node, rng.randint(2, 4)),
            gpu_node(node)[1:],
            b.running(name, node, device),
            [b.claim(name, status={"allocation": {"devices": {"results": rng.sample(results, rng.randint(1, 2))}}})],
            [b.resource_slice("", [b.device(device)], name="fabric", pool={"name": "fabric"}, allNodes=True)],
            [b.resource_slice("", spread, name="fabric", pool={"name": "fabric"}, perDeviceNodeSelection=True)],
            [
                b.resource_slice(
                    node, [b.device(f"x-{node}")], name=f"x-{node}", pool={"name": "x", "resourceSliceCount": 2}
                )
            ],
            [
                {
                    "apiVersion": "resource.k8s.io/v1beta2",
                    "kind": "DeviceTaintRule",
                    "metadata": {"name": "t"},
                    "spec": taint,
                }
            ],
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_summaries_after_small_changes_equal_those_of_the_whole(cluster, seed):
    rng = random.Random(seed)
    put(cluster, *small_cluster())
    for _ in range(20):
        if rng.random() < 0.25:
            stored = StoredObject.objects.current(cluster).order_by("kind", "key").values_list("kind", "key")
            import_upload(cluster, Upload(deleted=(rng.choice(list(stored)),)))
        else:
            put(cluster, *random_change(rng))
        whole = summarise(load_cluster(cluster))
        assert {node.name: node.summary for node in cluster.nodes.all()} == whole.nodes
        assert tuple(cluster.types) == whole.types


def test_claims_that_no_pod_uses_keep_their_turn_among_the_pods_also_through_an_export(cluster):
    put(cluster, b.claim("first"), b.pod("second"), deployment("third", 1), b.claim("fourth"))
    put(cluster, b.pod("fifth"), b.claim("sixth"), b.pod("seventh"))
    expected = ["first", "second", "third-0", "fourth", "fifth", "sixth", "seventh"]
    assert [pod.name for pod in pending_pods(load_cluster(cluster))] == expected
    exported = assemble(read(export_cluster(cluster), "export").objects)
    assert [pod.name for pod in pending_pods(exported)] == expected


def test_a_small_faulty_file_is_refused_before_a_large_one_is_read(cluster):
    with pytest.raises(InputError, match=r"^small\.yaml"):
        import_files(cluster, [("large.json", manifest(*small_cluster())[:-1]), ("small.yaml", b"kind: [")])
