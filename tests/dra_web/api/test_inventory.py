import pytest
from django.core.management import call_command

from dra_web.inventory.importing import import_files
from dra_web.runs.automatic import ensure_baseline
from tests import builders as b
from tests.dra_web.files import gpu_node, kubelet, lscpu, put, small_cluster

LAB = "/api/v1/clusters/lab/"


@pytest.fixture
def lab(cluster):
    put(cluster, *small_cluster())
    import_files(cluster, [("lscpu", lscpu()), ("kubelet", kubelet())], node="a")
    return cluster


@pytest.mark.parametrize(("name", "status"), [("prod.eu-1", 201), ("lab", 400), ("a/b", 400), ("..", 400), ("", 400)])
def test_a_cluster_needs_a_new_name_that_fits_in_an_address(api, cluster, name, status):
    assert api.post("/api/v1/clusters/", {"name": name}, "application/json").status_code == status
    assert status != 201 or api.get(f"/api/v1/clusters/{name}/nodes/").json()["count"] == 0


@pytest.mark.parametrize("body", ["name=prod", '{"name": "prod"}'])
def test_curl_needs_no_content_type(api, body):
    assert api.post("/api/v1/clusters/", body, "application/x-www-form-urlencoded").status_code == 201


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("nodes/", ["a", "b"]),
        ("nodes/?selector=rack=2", ["b"]),
        ("nodes/?min_free_gpus=2", ["b"]),
        ("nodes/?ordering=-free_gpus", ["b", "a"]),
        ("nodes/?page_size=1&page=2", ["b"]),
        ("pods/?state=pending", ["fits", "too-big"]),
        ("pods/?node=a", ["holder"]),
        ("pods/?q=BIG", ["too-big"]),
        ("claims/?node=a&state=allocated", ["holder"]),
        ("slices/?node=b", [f"b-{b.GPU}"]),
        ("classes/", [b.GPU]),
        ("objects/?kind=ResourceClaimTemplate", ["three", "two"]),
    ],
)
def test_lists_are_filtered_and_paged(api, lab, path, names):
    assert [row["name"] for row in api.get(LAB + path).json()["results"]] == names


@pytest.mark.parametrize(
    "path", ["nodes/", "nodes/a/", "slices/", "claims/", "pods/", "topologies/", "revisions/", "runs/"]
)
def test_the_number_of_queries_does_not_grow(api, lab, path, django_assert_max_num_queries):
    for number in range(15):
        put(lab, *gpu_node(f"n{number}"), *b.running(f"p{number}", f"n{number}", "gpu-0"))
        import_files(lab, [("lscpu", lscpu(10 + 2 * number))], node=f"n{number}")
        ensure_baseline(lab)
    with django_assert_max_num_queries(12 if path == "nodes/a/" else 5):
        assert api.get(LAB + path).status_code == 200


def test_a_node_shows_its_hardware_and_who_holds_it(api, lab):
    node = api.get(f"{LAB}nodes/a/").json()
    held, free = node["pools"][0]["slices"][0]["devices"]
    assert (held["holdings"][0]["pods"], free["state"]) == (["default/holder"], "free")
    assert (len(node["facts"]["machine"]["cpus"]), node["pinning"]["reserved"]) == (16, "0")


def test_a_topology_can_be_taken_off(api, lab):
    address = f"{LAB}topologies/{lab.topologies.first().pk}/"
    assert api.get(address).json()["nodes"] == ["a"]
    assert (api.delete(address).status_code, api.get(address).status_code) == (204, 404)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("nodes/none/", 404),
        ("uploads", 404),
        ("../none/nodes/", 404),
        ("nodes/?selector=((", 400),
        ("pods/?q=%00", 400),
        ("pods/?page=9", 404),
    ],
)
def test_bad_addresses_are_answered_in_json(api, lab, path, status):
    response = api.get((LAB + path).replace("lab/../", ""))
    assert (response.status_code, bool(response.json()["detail"])) == (status, True)


def test_metrics_count_devices_causes_and_runs(api, lab, work):
    ensure_baseline(lab)
    work()
    lines = api.get("/metrics").text.splitlines()
    assert {'dra_web_pending_pods{cluster="lab"} 2', 'dra_web_runs{status="finished"} 1'} <= set(lines)
    assert [float(line.split()[-1]) for line in lines if 'state="free"' in line] == [3]
    assert sum(line.startswith("dra_web_unplaced_pods{") for line in lines) == 1


def test_the_schema_is_valid_and_gives_no_warning(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/clusters/{cluster}/uploads/" in (tmp_path / "schema.yaml").read_text()


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("", 404, "/api/docs/ lists them"),
        ("clusters/labb/", 404, "Did you mean 'lab'?"),
        ("clusters/lab/nodes/c/", 404, "lab has no node 'c'"),
        ("clusters/lab/pods/?page=9", 404, "no page 9"),
        ("clusters/lab/pods/?state=running", 400, "one of pending, bound, finished"),
        ("clusters/lab/objects/?kind=Service", 400, "one of Node, "),
        ("clusters/lab/nodes/?ordering=size", 400, "name, gpus, free_gpus, pods"),
    ],
)
def test_a_slip_is_answered_with_what_would_be_right(api, cluster, path, status, words):
    answer = api.get(f"/api/v1/{path}")
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True)


def test_states_and_kinds_may_be_in_any_letter_case(api, cluster):
    put(cluster, *small_cluster())
    assert api.get("/api/v1/clusters/lab/objects/?kind=pod&state=Pending").json()["count"] == 2
