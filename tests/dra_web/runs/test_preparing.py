import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dra_web.runs import preparing
from dra_web.runs.preparing import prepare_clusters
from tests import builders as b
from tests.dra_web.files import gpu_node, manifest, put
from tests.servers import wait_for


def nodes(count, gpus=2):
    return [item for number in range(count) for item in gpu_node(f"n{number}", gpus, rack=f"r{number % 3}")]


def reads_slices(work):
    with CaptureQueriesContext(connection) as queries:
        work()
    return any('"body"' in query["sql"] for query in queries)


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(preparing, "LARGE_CLUSTER", 9)
    monkeypatch.setattr(preparing, "LARGE_IMPORT", 5)


def test_the_first_selector_on_a_prepared_cluster_reads_no_slice(api, cluster, small_limits):
    def ask():
        answer = api.post("/api/v1/clusters/lab/selector/", {"expression": ""}, content_type="application/json")
        assert answer.json()["matching"] == 20

    put(cluster, *nodes(10))
    assert reads_slices(prepare_clusters)
    assert not reads_slices(ask)


def test_only_a_large_import_or_an_emptied_cache_gives_the_worker_work(cluster, small_limits):
    put(cluster, *nodes(9))
    assert not reads_slices(prepare_clusters)
    put(cluster, *nodes(10))
    assert [reads_slices(prepare_clusters) for _ in range(2)] == [True, False]
    put(cluster, *gpu_node("n0", 3))
    assert not reads_slices(prepare_clusters)
    put(cluster, *nodes(10, gpus=4))
    put(cluster, b.pod("later"))
    assert reads_slices(prepare_clusters)
    cache.clear()
    assert reads_slices(prepare_clusters)


def test_a_real_worker_prepares_an_upload_unasked(start_server):
    server = start_server()
    assert server.upload("lab", manifest(*nodes(preparing.LARGE_CLUSTER + 1))).status == 201
    wait_for(lambda: any(b"gpu-1" in path.read_bytes() for path in server.data_dir.glob("cache/*.djcache")))
    assert server.api("clusters/lab/selector/", {"expression": ""}).json["matching"] == 402
