import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import F

from allocator.scheduling import pending_pods
from dra_web.inventory.loading import load_cluster
from dra_web.inventory.models import Claim, Node
from dra_web.search.candidates import search_stored
from tests import builders as b
from tests.dra_web.files import put


def migrate(*targets):
    executor = MigrationExecutor(connection)
    executor.migrate(targets or executor.loader.graph.leaf_nodes())


@pytest.mark.django_db(transaction=True)
def test_what_was_stored_before_the_search_had_indexes_is_found(cluster):
    put(cluster, b.node("old", **{"nvidia.com/gpu": 4}), b.pod("train", {"nvidia.com/gpu": 4}, nodeName="old"))
    migrate(("inventory", "0001_initial"))
    Node.objects.update(device_names="  ")
    migrate()
    assert [hit.name for hit in search_stored(cluster, "train", 5).pods] == ["default/train"]
    assert [(hit.node, hit.holders[0].pod) for hit in search_stored(cluster, "gpu 3", 5).devices] == [
        ("old", "default/train")
    ]


@pytest.mark.django_db(transaction=True)
def test_claims_that_were_ordered_apart_from_the_pods_stay_behind_them(cluster):
    put(cluster, b.pod("p0"), b.pod("p1"), b.claim("c0"), b.claim("c1"))
    migrate(("inventory", "0002_search_indexes"))
    Claim.objects.update(position=F("position") - 3)
    migrate()
    put(cluster, b.pod("late"))
    assert [pod.name for pod in pending_pods(load_cluster(cluster))] == ["p0", "p1", "c0", "c1", "late"]
