import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from allocator.analysis.selectors import Catalogue, try_selector
from allocator.model.gates import FeatureGates
from allocator.readers import ObjectDecoder
from dra_web.inventory.finding import find_cluster
from dra_web.inventory.loading import load_cluster
from dra_web.lint.catalogues import catalogue_of
from tests import builders as b
from tests.dra_web.files import gpu_node, put, small_cluster

MODEL = f"device.attributes['{b.GPU}'].model"


def tried(client, expression, **fields):
    body = {"expression": expression} | fields
    return client.post("/api/v1/clusters/lab/selector/", body, content_type="application/json")


def test_a_viewer_can_try_a_selector_and_a_stranger_cannot(viewer, client, cluster):
    put(cluster, *small_cluster())
    trial = tried(viewer, f"{MODEL} == 'A'", device_class=b.GPU).json()
    assert (trial["devices"], trial["matching"], trial["failing"], trial["problem"]) == (4, 4, 0, None)
    assert tried(client, "true").status_code == 401


def test_a_selector_that_does_not_compile_is_an_answer_and_an_unknown_class_is_refused(api, cluster):
    put(cluster, *small_cluster())
    assert tried(api, "nope").json()["problem"]["column"] == 1
    assert "10" in tried(api, "true" + " " * 20_000).json()["problem"]["message"]
    refused = tried(api, "true", device_class="tpu")
    assert (refused.status_code, refused.json()["field"]) == (400, "device_class")


def test_slices_are_loaded_again_only_when_they_change(api, cluster):
    def matching_and_loads():
        with CaptureQueriesContext(connection) as queries:
            matching = tried(api, "true").json()["matching"]
        return matching, sum('"body"' in query["sql"] for query in queries)

    put(cluster, *small_cluster())
    assert matching_and_loads() == (4, 1)
    put(cluster, b.pod("new"))
    assert matching_and_loads() == (4, 0)
    put(cluster, *gpu_node("a", gpus=5))
    assert matching_and_loads() == (7, 1)
    put(cluster, b.device_class(), *gpu_node("a", gpus=5), replace=True)
    assert matching_and_loads() == (5, 1)


@pytest.mark.parametrize("seed", range(3))
def test_a_catalogue_that_is_renewed_answers_as_one_made_from_the_revision(cluster, seed):
    chance, slices = random.Random(seed), {}

    def publish(name):
        devices = [b.device(f"gpu-{n}", uuid=f"id-{chance.randrange(10**6)}", model=chance.choice("AB")) for n in "012"]
        pool = {"name": f"pool-{name // 2}", "generation": chance.randint(1, 2)}
        driver = b.GPU if name % 9 else "other.example.com"
        slices[name] = b.resource_slice(f"n{name // 2}", devices, name=f"s{name}", pool=pool, driver=driver)

    for name in range(80):
        publish(name)
    for _ in range(15):
        publish(chance.randrange(90))
        del slices[chance.choice(sorted(slices))]
        put(cluster, *slices.values(), replace=True)
        shown = chance.choice([cluster, cluster, find_cluster(f"lab@{chance.randint(1, cluster.revision)}")])
        kept, fresh = catalogue_of(shown), Catalogue(load_cluster(shown).slices.values(), FeatureGates())
        assert kept.published == fresh.published
        for expression in ("", f"{MODEL} == 'A'", f"device.attributes['{b.GPU}'].uuid.endsWith('7')"):
            assert try_selector(kept, {}, expression) == try_selector(fresh, {}, expression)


def test_a_changed_pool_is_the_only_one_that_is_read_again(api, cluster, monkeypatch):
    put(cluster, *(item for number in range(9) for item in gpu_node(f"n{number}")))
    assert tried(api, "true").json()["matching"] == 18
    put(cluster, *gpu_node("n3", gpus=5))
    read, stored = [], ObjectDecoder.stored
    monkeypatch.setattr(ObjectDecoder, "stored", lambda *given: read.append(given) or stored(*given))
    assert (tried(api, "true").json()["matching"], len(read)) == (21, 1)
