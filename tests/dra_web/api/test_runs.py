import pytest

from dra_web.inventory.importing import import_files
from tests.dra_web.files import lscpu, put, small_cluster


@pytest.fixture
def start(api, cluster):
    put(cluster, *small_cluster())
    import_files(cluster, [("lscpu", lscpu())], node="b")
    return lambda body: api.post("/api/v1/clusters/lab/runs/", body, "application/json")


def test_a_run_has_a_report_once_it_has_finished(api, start, work):
    started = start({"kind": "simulate"})
    address = started.json()["url"]
    assert (started.status_code, started.json()["status"], api.get(f"{address}report/").status_code) == (
        202,
        "queued",
        409,
    )
    work()
    pods = api.get(f"{address}report/").json()["pods"]
    assert [pod["outcome"] for pod in pods] == ["placed", "unschedulable"]
    assert [row["result"] for row in api.get(f"{address}pods/?outcome=unschedulable").json()["results"]] == pods[1:]


def test_a_cpu_assignment_is_a_run(api, start, work):
    address = start({"kind": "assign", "options": {"node": "b", "count": 8}}).json()["url"]
    work()
    (assignment,) = api.get(f"{address}report/").json()["assignments"]
    assert assignment["footprint"]["cpus"] == "4-7,12-15"


def test_a_run_can_be_cancelled(api, start):
    assert api.post(start({"kind": "simulate"}).json()["url"] + "cancel/").json()["status"] == "cancelled"
    assert api.get("/api/v1/runs/?status=cancelled&cluster=lab").json()["count"] == 1


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"kind": "import"}, "kind"),
        ({"scoring": "most-allocated"}, "scoring"),
        ({"options": {"scoring": "best"}}, "scoring"),
        ({"options": {"gates": {"DRADeviceTaint": False}}}, "DRADeviceTaint"),
        ({"revision": 99}, "revision"),
        ({"kind": "assign"}, "node"),
        ({"kind": "assign", "options": {"node": "a", "count": 2}}, "lscpu"),
        ({"kind": "assign", "options": {"node": "nowhere", "count": 2}}, "nowhere"),
        ({"kind": "assign", "options": {"node": "\0", "count": 2}}, "NUL"),
        ("[" * 100_000, "nested"),
        ("[]", "dictionary"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_run_that_could_not_succeed_is_refused(start, body, named):
    response = start(body)
    assert (response.status_code, named in response.text) == (400, True), response.text


def test_a_full_queue_says_to_come_back(start, settings):
    settings.MAX_QUEUED_RUNS = 0
    assert start({}).status_code == 429


def test_common_slips_are_explained(api, cluster):
    assert api.get("/api/v1/runs/999/").json()["detail"] == "There is no run 999."
    wrong_kind = api.post("/api/v1/clusters/lab/runs/", {"kind": "simulat"}, "application/json")
    assert "expected one of simulate, capacity" in wrong_kind.json()["detail"]
    one_line = api.post(
        "/api/v1/clusters/lab/uploads/", b"apiVersion: v1kind: Pod", "application/x-www-form-urlencoded"
    )
    assert "--data-binary" in one_line.json()["detail"]
