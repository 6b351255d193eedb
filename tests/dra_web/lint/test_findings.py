from django.db import connection
from django.test.utils import CaptureQueriesContext

from allocator.analysis.what_if import WhatIf
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import LINT
from tests import builders as b
from tests.dra_web.files import gpu_node, put, small_cluster

MARKUP = '"><img src=x>'


def faulty():
    return [
        *small_cluster(),
        b.resource_slice("a", [], name="old", pool={"generation": 0}),
        b.claim("c", b.request("R")),
    ]


def test_the_panel_lints_each_revision_once_in_the_worker(viewer, cluster, work):
    put(cluster, *faulty())
    with CaptureQueriesContext(connection) as queries:
        assert "/clusters/lab/lint/panel/" in viewer.get("/clusters/lab/").text
        assert "Waiting for a worker" in viewer.get("/clusters/lab/lint/panel/").text
        work_so_far = [query["sql"] for query in queries]
    assert not any("inventory_storedobject" in sql for sql in work_so_far)
    work()
    panel = viewer.get("/clusters/lab/lint/panel/").text
    assert "1 error" in panel
    assert "1 warning" in panel
    assert cluster.runs.filter(kind="lint").count() == 1
    put(cluster, *small_cluster(), replace=True)
    viewer.get("/clusters/lab/lint/panel/")
    work()
    assert "No findings" in viewer.get("/clusters/lab/lint/panel/").text


def test_the_list_is_searched_by_severity_and_by_any_object_of_a_group(viewer, cluster, work):
    put(cluster, *faulty(), *(b.resource_slice(f"n{n}", [], pool={"resourceSliceCount": 2}) for n in range(9)))
    viewer.get("/clusters/lab/lint/")
    work()

    def codes(**query):
        return {finding.code for finding in viewer.get("/clusters/lab/lint/", query).context["page"]}

    assert codes(severity="error") == {"invalid_name", "pool_incomplete"}
    assert codes(severity="error", q="N7-gpu") == {"pool_incomplete"}


def test_a_lint_run_has_the_report_of_the_command_line_and_a_page(api, viewer, cluster, work):
    put(cluster, *faulty())
    run = api.post("/api/v1/clusters/lab/runs/", {"kind": "lint"}, content_type="application/json").json()["id"]
    work()
    findings = api.get(f"/api/v1/runs/{run}/report/").json()["findings"]
    assert [(each["code"], each["object"]) for each in findings] == [
        ("invalid_name", "ResourceClaim/default/c"),
        ("stale_slice", "ResourceSlice/old"),
    ]
    assert "stale_slice" in viewer.get(f"/runs/{run}/").text


def test_a_lint_of_a_what_if_is_not_taken_for_the_clusters_own(viewer, cluster, work):
    put(cluster, *faulty())
    start_run(cluster, LINT, what_if=WhatIf(remove_pods=("default/fits",)))
    work()
    assert "Waiting for a worker" in viewer.get("/clusters/lab/lint/panel/").text


def test_an_empty_cluster_has_the_pages_and_queues_nothing(viewer, cluster):
    assert "Nothing to check" in viewer.get("/clusters/lab/lint/").text
    assert "No slice publishes" in viewer.post("/clusters/lab/what-if/selector/verdict/").text
    assert not cluster.runs.exists()


def test_text_from_files_and_expressions_stays_text(viewer, cluster, work):
    devices = [b.device(MARKUP, **{MARKUP: MARKUP})]
    put(cluster, *gpu_node("a"), b.device_class(MARKUP), b.resource_slice(MARKUP, devices, driver=MARKUP))
    viewer.get("/clusters/lab/lint/")
    work()
    pages = [
        viewer.get(f"/clusters/lab/{path}", dict.fromkeys(["expression", "class"], MARKUP))
        for path in ("lint/", "lint/panel/", "what-if/selector/")
    ]
    forms = {}, {"expression": MARKUP}, {"expression": f"device.driver == '{MARKUP}x'"}, {"class": MARKUP * 2}
    pages += [viewer.post("/clusters/lab/what-if/selector/verdict/", form) for form in forms]
    assert [("&lt;img src=x" in page.text, "<img src=x" in page.text) for page in pages] == [(True, False)] * 7
