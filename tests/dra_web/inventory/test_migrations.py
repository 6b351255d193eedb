import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from dra_web.inventory.models import Node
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
