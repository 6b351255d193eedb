import json

import pytest

from dra_web.runs.models import Run
from tests.dra_web.files import deployment, kubelet, lscpu, put, small_cluster


@pytest.fixture
def post(api, cluster):
    put(cluster, *small_cluster())
    return lambda path="clusters/lab/runs/", **body: api.post(f"/api/v1/{path}", body, content_type="application/json")


@pytest.fixture
def finished(post, work):
    def start_and_finish(*path, **body):
        answer = post(*path, **body)
        assert answer.status_code == 202, answer.content
        work()
        return f"/api/v1/runs/{answer.json()['id']}/"

    return start_and_finish


def outcomes(api, run):
    return {pod["name"]: pod["outcome"] for pod in api.get(f"{run}report/").json()["pods"]}


def test_a_what_if_changes_the_run_and_not_the_inventory(api, finished, cluster):
    web = deployment("web", 1, containers=[{"name": "main", "env": [{"name": "KEY", "value": "hunter2"}]}])
    run = finished(what_if={"manifests": json.dumps(web), "removePods": ["default/too-big"]})
    assert outcomes(api, run) == {"default/fits": "placed", "default/web-0": "placed"}
    assert "hunter2" not in str(list(Run.objects.values()))
    assert (api.get("/api/v1/clusters/lab/pods/").json()["count"], Run.objects.get().is_baseline) == (3, False)


def test_a_fix_runs_and_the_difference_shows_it(api, finished):
    first = finished()
    fixed = finished(f"{first.removeprefix('/api/v1/')}fix/", pod="default/too-big")
    origin = api.get(fixed).json()["origin"]
    answer = api.get(f"{fixed}difference/{origin}/").json()
    assert (answer["changes"], answer["unchanged"], answer["pods"][0]["after"]["node"]) == ({"now placed": 1}, 1, "a")


def test_capacity_is_a_kind_of_run_and_takes_a_what_if(api, finished):
    run = finished(kind="capacity", options={"pod": "default/fits"}, what_if={"addNodes": [{"like": "a", "count": 2}]})
    assert api.get(f"{run}report/").json()["nodes"] == {"a-new-1": 1, "a-new-2": 1, "b": 1}
    assert api.get(f"{run}files/report.csv").text.startswith('"node","copies"')


def test_a_run_about_one_node_takes_a_what_if_too(api, finished, cluster):
    from dra_web.inventory.importing import import_files

    import_files(cluster, [("lscpu.txt", lscpu()), ("kubelet.json", kubelet())], node="a")
    run = finished(kind="assign", options={"node": "a-new-1", "count": 2}, what_if={"addNodes": [{"like": "a"}]})
    assert api.get(run).json()["status"] == "finished"


def test_files_download_under_their_own_type(api, finished):
    run = finished()
    table, claims = (
        api.get(f"{run}files/report.csv", headers={"Accept": "text/csv"}),
        api.get(f"{run}files/claims.yaml"),
    )
    assert (table["Content-Type"], len(table.text.splitlines())) == ("text/csv; charset=utf-8", 3)
    assert ("device: gpu-1" in claims.text, "attachment" in claims["Content-Disposition"]) == (True, True)
    assert api.get(f"{run}files/other.txt").status_code == 404


def test_a_run_that_has_not_finished_has_no_files_difference_or_fixes(api, post):
    run = f"runs/{(number := post().json()['id'])}/"
    answers = [
        api.get(f"/api/v1/{run}files/report.csv"),
        api.get(f"/api/v1/{run}difference/{number}/"),
        post(f"{run}fix/", pod="a/b"),
    ]
    assert [answer.status_code for answer in answers] == [409] * 3


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"what_if": {"drain": ["a"]}}, "drain"),
        ({"what_if": ["a"]}, "what-if"),
        ({"what_if": {"drainNodes": ["z"]}}, "no node called z"),
        ({"what_if": {"removePods": ["default/z"]}}, "no pod called default/z"),
        ({"what_if": {"removePods": ["\0"]}}, "NUL"),
        ({"what_if": {"manifests": "a: ["}}, "manifests"),
        ({"what_if": {"objects": [{"kind": "Pod", "apiVersion": "v1"}]}}, "Pod"),
        ({"kind": "capacity"}, "pod"),
        ({"kind": "capacity", "options": {"pod": "lab/fits"}}, "but there is default/fits"),
    ],
)
def test_a_bad_request_is_refused_and_nothing_is_queued(post, body, message):
    answer = post(**body)
    assert (answer.status_code, message in answer.text, Run.objects.count()) == (400, True, 0), answer.text


@pytest.mark.parametrize("body", [{"pod": "default/fits"}, {"pod": "default/too-big", "fix": 9}, {"pod": "no/such"}])
def test_only_a_fix_that_the_run_offered_can_be_run(post, finished, body):
    assert post(f"{finished().removeprefix('/api/v1/')}fix/", **body).status_code == 400
