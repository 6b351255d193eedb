import json
import random

import pytest
from click.testing import CliRunner
from django.db import connection
from django.test.utils import CaptureQueriesContext

from allocator.analysis.search import parse_query, search
from allocator.model.base import to_plain
from dra_web.cli import main
from dra_web.demo import load_demo
from dra_web.inventory.importing import import_files
from dra_web.inventory.loading import load_cluster
from dra_web.inventory.text_search import MAX_CANDIDATES
from tests import builders as b
from tests.benchmarks.generator.cluster import generate
from tests.dra_web.files import gpu_node, manifest, put

UUID = "GPU-3f0a11c2-5d1e-4c57-9a40-0123456789ab"  # It starts like gpu-3.
OBJECTS = [
    b.device_class(),
    *(b.node(name) for name in ("n1", "n10", "gpu-30")),
    b.resource_slice("n1", [b.device("gpu-0", uuid=UUID), b.device("gpu-3"), b.device("gpu-30")]),
    b.resource_slice("n10", [b.device("gpu-3")]),
    b.resource_slice("gpu-30", [b.device("gpu-1"), b.device("0000-3a-00-0", index=3)]),
    *b.running("train", "n1", "gpu-3"),
    *b.running("train-eval", "n10", "gpu-3"),
]


@pytest.fixture
def lab(cluster):
    put(cluster, *OBJECTS)
    return cluster


def find(api, words, cluster="lab", **query):
    response = api.get(f"/api/v1/clusters/{cluster}/search/", {"q": words, **query})
    assert response.status_code == 200, response.content
    return response.json()


def holders(found):
    return [(hit["node"], hit["name"], [each["pod"] for each in hit["holders"]]) for hit in found["devices"]]


@pytest.mark.parametrize("words", ["n1 gpu-3", "gpu-3 n1", "N1  GPU 3", "GPU 3 on n1", "n1 gpu3", "n1 card #3"])
def test_a_node_and_a_number_give_that_card_alone(api, lab, words):
    assert holders(find(api, words)) == [("n1", "gpu-3", ["default/train"])]


@pytest.mark.parametrize("words", [UUID, UUID.lower(), UUID[4:], UUID[:12], "0123456789ab"])
def test_a_uuid_or_part_of_one_finds_its_device(api, lab, words):
    assert holders(find(api, words)) == [("n1", "gpu-0", [])]


def test_a_card_is_found_by_its_index_on_a_node_that_is_named_like_a_card(api, lab):
    assert holders(find(api, "gpu-30 gpu 3")) == [("gpu-30", "0000-3a-00-0", [])]


def test_names_come_shortest_first_and_a_cut_list_says_so(api, lab):
    found = find(api, "train", limit=1)
    assert found["pods"] == [{"name": "default/train", "state": "bound", "node": "n1", "note": ""}]
    assert found["claims"] == [{"name": "default/train", "state": "allocated", "node": "n1", "note": "gpu-3"}]
    assert found["more"] == ["pods", "claims"]


def test_a_later_upload_is_searched_as_it_left_the_cluster(api, lab):
    put(lab, b.resource_slice("n1", [b.device("gpu-3")]), b.resource_slice("n10", [b.device("gpu-3", uuid=UUID)]))
    assert holders(find(api, UUID)) == [("n10", "gpu-3", ["default/train-eval"])]
    assert holders(find(api, UUID, "lab@1")) == [("n1", "gpu-0", [])]


def test_a_device_that_is_local_to_no_node_is_found_once(api, lab):
    put(lab, b.resource_slice("", [b.device("tray-7")], name="fabric", pool={"name": "fabric"}, allNodes=True))
    assert holders(find(api, "tray")) == [("", "tray-7", [])]


def test_partitions_and_shared_cards_list_every_holder_with_its_part(api):
    load_demo()
    for words, parts in {
        "a100-mig-a gpu-0": {"research/jupyter-0": "gpu-0-mig-1g5gb-0", "serving/rerank-0": "gpu-0-mig-3g20gb-4"},
        "a10-shared-a gpu-1": {"research/embed-0": "12,000 MiB, 40 cores"},
        "GPU-a10-1": {"research/embed-0": "12,000 MiB, 40 cores"},
    }.items():
        (hit,) = find(api, words, "demo")["devices"]
        assert (hit["state"], {each["pod"]: each["part"] for each in hit["holders"]}) == ("shared", parts), words


def plugin_answer(api, cluster, words, *requests, labels=None, offered=4):
    pods = [b.pod(f"p{n}", {"nvidia.com/gpu": count}, nodeName="old") for n, count in enumerate(requests)]
    put(cluster, b.node("old", labels, **{"nvidia.com/gpu": offered}), b.pod("no-gpu", nodeName="old"), *pods)
    return [
        (hit["name"], hit["state"], *([each["pod"][8:] for each in hit[key]] for key in ("holders", "possibleHolders")))
        for hit in find(api, words)["devices"]
    ]


@pytest.mark.parametrize(
    ("words", "requests", "expected"),
    [
        ("old gpu 3", [], [("gpu-3", "free", [], [])]),
        ("old gpu 3", [4], [("gpu-3", "allocated", ["p0"], [])]),
        ("old gpu 3", [1, 3], [("gpu-3", "allocated", [], ["p0", "p1"])]),
        ("gpu 3", [2], [("gpu-3", "unknown", [], ["p0"])]),
        ("old gpu 4", [4], []),
        ("old gpu", [1, 1], [("nvidia.com/gpu", "shared", ["p0", "p1"], [])]),
    ],
)
def test_a_device_plugins_card_has_a_holder_only_where_that_is_certain(api, cluster, words, requests, expected):
    assert plugin_answer(api, cluster, words, *requests) == expected


def test_every_pod_with_a_replica_of_the_only_card_holds_it(api, cluster):
    answer = plugin_answer(api, cluster, "old gpu-0", 1, 1, labels={"nvidia.com/gpu.replicas": "4"})
    assert answer == [("gpu-0", "shared", ["p0", "p1"], [])]


def test_pod_resources_give_the_holder_of_a_plugins_uuid(api, cluster):
    plugin_answer(api, cluster, "", 1, 1)
    container = {"name": "main", "devices": [{"resourceName": "nvidia.com/gpu", "deviceIds": [UUID]}]}
    listed = {"podResources": [{"name": "p1", "namespace": "default", "containers": [container]}]}
    import_files(cluster, [("pods.json", json.dumps(listed).encode())], node="old")
    assert holders(find(api, UUID[:12])) == [("old", "nvidia.com/gpu", ["default/p1"])]
    (card,) = find(api, "old gpu-0")["devices"]
    assert [each["part"] for each in card["possibleHolders"]] == [
        "1 of 4 nvidia.com/gpu",
        f"1 of 4 nvidia.com/gpu, {UUID}",
    ]


def test_names_are_found_in_any_case_whether_they_are_rare_or_common(api, cluster):
    put(cluster, *(b.pod(f"Web-{n}") for n in range(MAX_CANDIDATES + 5)), b.pod('odd"one_%'))
    for words, first in {"wEb": "Web-0", "web-504": "Web-504", '"one_%': 'odd"one_%', "b-7": "Web-7"}.items():
        assert find(api, words)["pods"][0]["name"] == f"default/{first}"
    assert api.get("/api/v1/clusters/lab/pods/?q=web").json()["count"] == MAX_CANDIDATES + 5


def test_the_database_finds_what_a_search_of_the_whole_cluster_does(api, cluster):
    items = generate(12, 5, 0.6, 3)
    import_files(cluster, [("dump.json", json.dumps({"kind": "List", "items": items}).encode())])
    whole, source = load_cluster(cluster), random.Random(3)
    devices = [(item.spec.node_name, device) for item in whole.slices.values() for device in item.spec.devices]
    asked = ["gpu-1", "mig", "h100 gpu-2", "%", "_", *source.sample([*whole.pods, *whole.claims, *whole.nodes], 10)]
    asked += [f"{node} {device.name}" for node, device in source.sample(devices, 10)]
    asked += source.sample([str(each.attributes["uuid"]) for _, each in devices if "uuid" in each.attributes], 5)
    for words in asked:
        expected = search(whole, parse_query(words), 100)
        assert expected.is_empty == (words in "%_"), words
        assert find(api, words, limit=100) == to_plain(expected), words


def test_the_number_of_queries_does_not_grow_with_the_cluster(api, lab):
    def count(words):
        with CaptureQueriesContext(connection) as queries:
            find(api, words)
        return len(queries)

    asked = ["n1 gpu-3", "gpu-0", UUID, "n"]
    before = list(map(count, asked))
    put(lab, *(item for n in range(30) for item in (*gpu_node(f"new{n}"), *b.running(f"on{n}", f"new{n}", "gpu-0"))))
    assert list(map(count, asked)) == before


def test_a_scan_is_no_subquery_which_postgresql_could_repeat_for_each_row(api, lab):
    with CaptureQueriesContext(connection) as queries:
        find(api, "yq")
    assert [query["sql"] for query in queries if "(SELECT" in query["sql"]] == []


@pytest.mark.parametrize(("words", "cause"), [("a " * 9, "at most 8 words"), ("a" * 601, "at most 600 characters")])
def test_too_long_a_search_is_refused_with_the_limit(api, viewer, lab, words, cause):
    refusal = api.get("/api/v1/clusters/lab/search/", {"q": words})
    assert (refusal.status_code, cause in refusal.json()["detail"]) == (400, True)
    assert cause in viewer.get("/clusters/lab/search/", {"q": words}).text


def test_outside_a_cluster_the_one_that_changed_last_is_searched(viewer):
    assert "no cluster to search" in viewer.get("/search/?q=llm").text
    load_demo()
    assert "research/llm-1" in viewer.get("/search/?q=h100-b+gpu-3").text


def test_the_command_gives_the_same_answer_from_files(api, lab):
    def run(*arguments):
        return CliRunner().invoke(main, ["find", *arguments, "-"], input=manifest(*OBJECTS), catch_exceptions=False)

    assert run("n1 gpu-3").stdout.splitlines()[1].split()[:4] == ["gpu-3", "n1", "allocated", "default/train"]
    assert json.loads(run("-o", "json", "gpu-3").stdout) == find(api, "gpu-3")
    assert run("n1 gpu-3").exit_code == 0
    assert run("nowhere").exit_code == 1
