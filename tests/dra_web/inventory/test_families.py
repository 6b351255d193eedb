import random

import pytest

from allocator.analysis.occupancy import summarise
from allocator.model.errors import InputError
from allocator.readers import assemble, read_objects
from dra_web.inventory import families
from dra_web.inventory.importing import import_upload
from dra_web.inventory.loading import load_cluster
from dra_web.inventory.uploads import Upload
from tests import builders as b
from tests.dra_web.files import deployment, gpu_node, put

OWNERS = [
    ("Deployment", "web", None),
    ("ReplicaSet", "web-abc", ("Deployment", "web")),
    ("ReplicaSet", "adopted-set", ("Deployment", "web")),
    ("Deployment", "web-api", None),
    ("ReplicaSet", "web-api-abc", ("Deployment", "web-api")),
    ("ReplicaSet", "lone", None),
    ("StatefulSet", "db", None),
    ("StatefulSet", "web", None),
    ("Job", "db", None),
]
PODS = ["web-0", "web-1", "web-deployment-0", "db-0", "db-1", "db-job-0", "lone-0", "x", "y", "z"]


def owned_by(owner):
    return {"ownerReferences": [{"kind": owner[0], "name": owner[1], "controller": True}]} if owner else {}


def any_object(chance):
    if chance.random() < 0.6:
        place = chance.choice([{}, {"nodeName": "a"}, {"nodeName": "a", "status": {"phase": "Succeeded"}}])
        return b.pod(chance.choice(PODS), metadata=owned_by(chance.choice([None, *OWNERS])), **place)
    kind, name, owner = chance.choice(OWNERS)
    plain = deployment(name, chance.randrange(4)) | {
        "kind": kind,
        "apiVersion": "batch/v1" if kind == "Job" else "apps/v1",
    }
    plain["metadata"] |= owned_by(owner)
    return read_objects([plain])[0]


@pytest.mark.parametrize("seed", range(6))
def test_small_changes_leave_the_pods_and_totals_that_one_import_would(cluster, seed):
    chance, objects = random.Random(seed), {}
    put(cluster, *gpu_node("a"))
    for _ in range(50):
        given = {(item.KIND, item.key): item for item in (any_object(chance) for _ in range(chance.randint(1, 2)))}
        gone = [identity for identity in objects if identity not in given and chance.random() < 0.07]
        objects = {identity: item for identity, item in (objects | given).items() if identity not in gone}
        import_upload(cluster, Upload(tuple(given.values()), tuple(gone)))
        expected, loaded = assemble(objects.values()).pods, load_cluster(cluster)
        assert dict(loaded.pods) == expected
        assert cluster.counts.get("Pod", 0) == len(expected)
        assert cluster.pending_pods == sum(pod.is_pending for pod in expected.values())
        assert tuple(cluster.types) == summarise(loaded).types


def test_a_change_reads_only_its_own_family(cluster, monkeypatch):
    put(cluster, *(deployment(f"app{number}", 3) for number in range(50)))
    seen = []
    monkeypatch.setattr(families, "assemble", lambda objects: seen.append(len(objects)) or assemble(objects))
    revision = put(cluster, b.pod("app7-abc-x", metadata=owned_by(("ReplicaSet", "app7-abc"))))
    assert (seen, revision.added, revision.removed) == ([2], 1, 1)


def test_the_limit_on_replicas_holds_across_uploads(cluster, monkeypatch):
    monkeypatch.setattr(families, "MAX_REPLICAS", 5)
    put(cluster, deployment("first", 3))
    with pytest.raises(InputError, match="Deployment default/second: workloads ask for more"):
        put(cluster, deployment("second", 3))
