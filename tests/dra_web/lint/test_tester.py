from django.db import connection
from django.test.utils import CaptureQueriesContext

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


def test_a_large_cluster_answers_from_a_sample_until_it_is_loaded(viewer, cluster):
    put(cluster, b.device_class(), *(item for number in range(201) for item in gpu_node(f"n{number}")))
    first = viewer.post("/clusters/lab/what-if/selector/verdict/")
    assert ("200 of 200 devices" in first.text, "first 100 nodes only" in first.text) == (True, True)
    assert "sampled" in first["HX-Trigger"]
    assert "devices-loaded" in viewer.get("/clusters/lab/what-if/selector/devices/")["HX-Trigger"]
    second = viewer.post("/clusters/lab/what-if/selector/verdict/")
    assert ("402 of 402 devices" in second.text, "HX-Trigger" in second) == (True, False)
