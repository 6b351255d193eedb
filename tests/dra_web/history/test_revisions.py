"""Browsing, comparing and charting revisions."""

import json
import re
from datetime import timedelta

import plotly.graph_objects as go
import pytest
from django.utils import timezone

from dra_web.history.timeline import draw_timeline
from dra_web.inventory.importing import import_files, import_upload
from dra_web.inventory.models import Cluster
from dra_web.inventory.uploads import Upload
from tests import builders as b
from tests.dra_web.files import gpu_node, lscpu, manifest, put, small_cluster
from tests.dra_web.pages.reading import rows, text

API = "/api/v1/clusters"


@pytest.fixture
def lab(cluster):
    """Revision 2 adds a node and fills b, 3 takes away `holder` and `too-big`, and 4 gives a topology to a."""
    put(cluster, *small_cluster())
    put(cluster, *gpu_node("c"), b.node("a", {"rack": "9"}), *b.running("big", "b", "gpu-0", "gpu-1"))
    gone = [("Pod", "default/holder"), ("ResourceClaim", "default/holder"), ("Pod", "default/too-big")]
    import_upload(cluster, Upload(deleted=tuple(gone)))
    import_files(cluster, [("a.txt", lscpu())], node="a")
    return cluster


def test_the_api_answers_for_a_revision_what_it_did_at_the_time(api, cluster):
    def answers(name):
        paths = ["nodes/", "nodes/a/", "nodes/?selector=rack=1", "pods/", "claims/", "slices/", "topologies/"]
        totals = api.get(f"{API}/{name}/").json() | {"name": "", "updated": ""}
        return [totals, *(api.get(f"{API}/{name}/{path}").json() for path in paths)]

    put(cluster, *small_cluster())
    import_files(cluster, [("a.txt", lscpu())], node="a")
    then = answers("lab")
    put(cluster, *gpu_node("a", 4), b.pod("other"), replace=True)
    import_files(cluster, [("a.txt", lscpu(4))], node="a")
    assert answers("lab@2") == then != answers("lab")


def test_pages_of_a_revision_link_to_that_revision_and_a_run_sees_it(operator, lab, work):
    assert set(rows(operator.get("/clusters/lab@1/nodes/"))) == {"a", "b"}
    pods = operator.get("/clusters/lab@1/pods/")
    assert set(rows(pods)) == {"default/fits", "default/holder", "default/too-big"}
    assert "This is revision 1" in text(pods)
    for link in set(re.findall(r'href="(/clusters/lab@1/[^"]*)"', pods.text)):
        assert operator.get(link, follow=True).status_code == 200, link
    assert "default/holder" in text(operator.get("/clusters/lab@1/nodes/a/"))
    started = operator.post(
        re.search(r'"post" action="(/clusters/lab@1/[^"]*)"', operator.get("/clusters/lab@1/").text)[1]
    )
    work()
    assert "default/too-big" in text(operator.get(started.url))
    assert lab.runs.first().revision == 1


def test_a_revision_cannot_be_changed(admin, lab):
    topology = admin.get(f"{API}/lab@4/topologies/").json()["results"][0]["id"]
    answers = [
        admin.post(f"{API}/lab@1/uploads/", manifest(b.pod("p")), "application/json"),
        admin.delete(f"{API}/lab@1/"),
        admin.delete(f"{API}/lab@4/topologies/{topology}/"),
        admin.post("/clusters/lab@1/delete/"),
    ]
    assert [answer.status_code for answer in answers] == [404] * 4
    assert list(Cluster.objects.values_list("name", "revision")) == [("lab", 4)]


@pytest.mark.parametrize("revision", ["0", "5", "", "x", "-1", "1@1", "9" * 30])
def test_a_revision_that_never_was_is_not_found(viewer, lab, revision):
    assert viewer.get(f"{API}/lab@{revision}/pods/").status_code == 404


def changes(api, address, **query):
    found = api.get(f"{API}/{address}/changes/", query).json()["results"]
    return {(each["kind"], each["key"]): (each["change"], each["differences"]) for each in found}


def test_changes_name_the_objects_and_fields_that_differ(api, lab):
    assert changes(api, "lab") == {("NodeFile", "a.txt (lscpu) for a"): ("added", [])}
    assert changes(api, "lab@3", since=1, kind="Pod") == {
        ("Pod", "default/big"): ("added", []),
        ("Pod", "default/holder"): ("removed", []),
        ("Pod", "default/too-big"): ("removed", []),
    }
    rack = {"path": "metadata.labels.rack", "before": '"1"', "after": '"9"'}
    assert changes(api, "lab", since=1, change="changed") == {("Node", "a"): ("changed", [rack])}
    assert api.get(f"{API}/lab@2/changes/?since=3").status_code == 400


def test_what_changed_back_or_came_and_went_is_no_change(api, lab):
    put(lab, b.node("a", {"rack": "1"}), b.pod("brief"))
    import_upload(lab, Upload(deleted=(("Pod", "default/brief"),)))
    assert not {("Node", "a"), ("Pod", "default/brief")} & changes(api, "lab", since=1).keys()


def test_devices_are_compared_by_name(api, lab):
    def differences(*numbers):
        put(lab, b.resource_slice("c", [b.device(f"gpu-{number}", model="A") for number in numbers]))
        return [each["path"] for each in changes(api, "lab")["ResourceSlice", f"c-{b.GPU}"][1]]

    assert differences(7, 0, 1) == ["spec.devices[gpu-7]"]
    assert differences(1, 0, 7) == ["spec.devices (order)"]


def test_the_page_of_changes_shows_the_shift_in_use_and_keeps_text_text(viewer, lab):
    shown = rows(viewer.get("/clusters/lab/history/3/?since=1"))
    assert (shown["A"], shown["default/holder"].split()[1]) == ("1 / 4 2 / 6", "Removed")
    put(lab, b.node("a", {"<img src=x>": "<img src=x>"}), b.pod("<img src=x>"))
    assert "<img src=x" not in viewer.get("/clusters/lab/history/5/").text
    assert "is not a kept revision" in text(viewer.get("/clusters/lab/history/2/?since=4"))


def test_the_chart_shows_each_revision_for_as_long_as_it_held(lab):
    now = timezone.now()
    for number, hours in ((1, 10), (2, 6), (3, 3), (4, 3)):
        lab.revisions.filter(number=number).update(created=now - timedelta(hours=hours))
    chart = draw_timeline(lab, None)
    assert [(row.values[1], row.values[3], row.values[-1]) for row in chart.table.rows] == [
        ("4", "2", "6"),
        ("2", "3", "6"),
        ("1", "1", "4"),
    ]
    used = chart.figures[-1]["data"][0]
    assert [width / sum(used["width"]) for width in used["width"]] == pytest.approx([0.3, 0.3, 0.4], abs=0.02)
    assert [height / used["y"][-1] for height in used["y"]] == pytest.approx([2, 3, 1])
    go.Figure(json.loads(re.sub(r"var\(--[\w-]+\)", "red", json.dumps(chart.figures[-1]))))
    assert [row.values[1] for row in draw_timeline(lab, timedelta(hours=1)).table.rows] == ["4"]


def test_everything_is_added_since_the_empty_cluster_a_page_at_a_time(api, viewer, db):
    cluster = Cluster.objects.create(name="new")
    put(cluster, b.node("a"), b.pod("one"), b.pod("two", nodeName="a"), b.resource_slice("implied", []))
    import_files(cluster, [("cpus.txt", lscpu())], node="a")

    def keys(**query):
        answer = api.get("/api/v1/clusters/new/changes/", {"since": 0, **query}).json()
        return answer["count"], [each["key"].split()[0] for each in answer["results"]]

    assert keys(page_size=3) == (5, ["a", "default/one", "default/two"])
    assert keys(page_size=3, page=2) == (5, ["implied-gpu.example.com", "cpus.txt"])
    assert keys(kind="Pod", q="TW") == (1, ["default/two"])
    assert (keys(kind="NodeFile"), keys(change="removed")) == ((1, ["cpus.txt"]), (0, []))
    page = viewer.get("/clusters/new/history/2/?since=0").text
    assert ("5 added" in page, "Node (1)" in page, "NodeFile (1)" in page) == (True, True, True)
