from urllib.parse import urlsplit

import pytest

from dra_web.inventory.pages import fleet
from tests import builders as b
from tests.dra_web.files import gpu_node, put
from tests.dra_web.pages.reading import rows, text


def test_the_overview_leads_with_what_is_free(viewer, lab):
    assert "3 free 1 / 4 GPUs used" in text(viewer.get("/clusters/lab/"))


def test_the_overview_explains_pending_pods_without_being_asked(viewer, lab, work):
    assert "Waiting for a worker" in text(viewer.get("/clusters/lab/"))
    work()
    listed = rows(viewer.get("/clusters/lab/"))
    verdict = lab.runs.get().verdicts.get(name="default/too-big")
    assert listed["default/too-big"].startswith(f"Unschedulable {verdict.message} {len(verdict.value.fixes)} fix")
    assert "default/fits" not in listed
    assert "Fits on b." in rows(viewer.get("/clusters/lab/pods/"))["default/fits"]


def test_many_pods_with_one_cause_do_not_hide_another(viewer, lab, work):
    put(lab, *(b.pod(f"big-{number}", templates=["three"]) for number in range(20)))
    put(lab, b.pod("last", nodeSelector={"rack": "9"}))
    viewer.get("/clusters/lab/")
    work()
    assert list(rows(viewer.get("/clusters/lab/")))[:2] == [
        "default/too-big and 20 more with this cause",
        "default/last",
    ]


def test_a_prediction_is_not_shown_for_a_later_revision(viewer, lab, work):
    viewer.get("/clusters/lab/")
    work()
    put(lab, *b.running("newcomer", "b", "gpu-0"))
    assert "Fits on" not in text(viewer.get("/clusters/lab/pods/"))


@pytest.mark.parametrize(
    ("path", "names"),
    [
        ("nodes/?q=B", ["b"]),
        ("nodes/?q=rack%3D1", ["a"]),
        ("nodes/?ordering=-free_gpus", ["b", "a"]),
        ("nodes/?ordering=nonsense&page=x", ["a", "b"]),
        ("pods/?state=pending", ["default/fits", "default/too-big"]),
        ("pods/?node=a", ["default/holder"]),
        ("claims/?q=hold", ["default/holder"]),
        ("claims/?q=nothing", []),
        ("topologies/?q=LSCPU", ["lscpu.txt"]),
    ],
)
def test_lists_are_searched_and_sorted_by_their_address(viewer, lab, path, names):
    assert list(rows(viewer.get(f"/clusters/lab/{path}"))) == names


def test_a_device_type_lists_its_own_nodes_however_they_offer_it(viewer, cluster):
    def published(name, model):
        return b.node(name), b.resource_slice(name, [b.device("gpu-0", model=model)])

    by_plugin = b.node("plugin", {"nvidia.com/gpu.product": "NVIDIA-A10"}, **{"nvidia.com/gpu": 1})
    put(cluster, *published("a10", "NVIDIA A10"), *published("a100", "NVIDIA A100"), by_plugin)
    assert list(rows(viewer.get("/clusters/lab/nodes/", {"device_type": "NVIDIA A10"}))) == ["a10", "plugin"]
    assert list(rows(viewer.get("/clusters/lab/nodes/", {"device_type": "a1"}))) == ["a10", "a100", "plugin"]


def test_a_node_that_only_its_slices_imply_is_not_called_ready(viewer, cluster):
    put(cluster, b.resource_slice("implied", [b.device("gpu-0")]))
    assert "Ready" not in rows(viewer.get("/clusters/lab/nodes/"))["implied"]


def test_a_selector_that_cannot_be_read_says_why(viewer, lab):
    assert "is not like key=value" in text(viewer.get("/clusters/lab/nodes/", {"q": "rack=(1"}))


def test_a_long_list_is_paged_and_keeps_its_search(viewer, cluster):
    put(cluster, *(b.node(f"n{number:02}") for number in range(60)))
    assert 'href="?q=n&amp;page=2#results"' in viewer.get("/clusters/lab/nodes/?q=n").text
    assert list(rows(viewer.get("/clusters/lab/nodes/?q=n&page=2"))) == [f"n{number}" for number in range(50, 60)]


@pytest.mark.parametrize(("query", "group"), [("", "rack"), ("?group=", ""), ("?group=tier", "tier")])
def test_the_fleet_is_grouped_by_rack_unless_told_otherwise(viewer, cluster, query, group):
    put(cluster, *gpu_node("a", tracking="x", rack="1", tier="gold", zone="west"))
    assert viewer.get(f"/clusters/lab/fleet/{query}").context["fleet"].group == group


def test_the_fleet_is_drawn_again_after_an_upload(viewer, lab):
    assert "late-node" not in viewer.get("/clusters/lab/fleet/").text
    put(lab, b.node("late-node"))
    assert "/clusters/lab/nodes/late-node/" in viewer.get("/clusters/lab/fleet/").text


def test_a_large_fleet_is_summed_by_group_and_a_group_opens(viewer, cluster, monkeypatch):
    def cells(query):
        chart = viewer.get(f"/clusters/lab/fleet/?{query}").context["fleet"].chart
        return {row.values[0]: row for row in chart.table.rows}

    monkeypatch.setattr(fleet, "MOST_CELLS", 3)
    racks = {"a": "r10", "b": "r10", "c": "r10", "d": "r10", "e": "r2", "f": "r2"}
    put(cluster, b.node("bare"), *(item for name, rack in racks.items() for item in gpu_node(name, rack=rack)))
    put(cluster, *b.running("holder", "e", "gpu-0"))
    groups = cells("")
    assert list(groups) == ["r2", "r10", "No such label"]
    assert (groups["r2"].values[1], groups["r2"].values[2][:7]) == ("2", "3 of 4 ")
    assert list(cells(urlsplit(groups["r2"].url).query)) == ["e", "f"]
    assert list(cells(urlsplit(groups["No such label"].url).query)) == ["bare"]
    assert list(rows(viewer.get(groups["r10"].url))) == ["a", "b", "c", "d"]
    assert cells("group=")["All nodes"].values[1] == "7"
    assert cells("group=kubernetes.io/hostname")["All others"].values[1] == "4"
