from pathlib import Path

from django.db import connection
from django.test.utils import CaptureQueriesContext

from dra_web.inventory.importing import import_files
from tests import builders as b
from tests.allocator.scheduling.groups import racks
from tests.dra_web.files import put
from tests.dra_web.pages.reading import text

SAMPLES = Path(racks.__file__).parent / "samples"
MARKUP = "<img src=x>"


def chart(client, query=""):
    return client.get(f"/clusters/lab/groups/topology/{query}").context["chart"]


def test_the_api_stores_groups_and_runs_them_with_an_arrival(api, cluster, work):
    names = ("nodes.yaml", "v1.36-basic-gated.yaml")
    import_files(cluster, [(name, (SAMPLES / name).read_bytes()) for name in names])
    body = {"kind": "simulate", "options": {"arrival": "one-by-one", "schedulingGates": "until-complete"}}
    address = api.post("/api/v1/clusters/lab/runs/", body, "application/json").json()["url"]
    work()
    (group,) = api.get(f"{address}report/").json()["groups"]
    assert (group["domain"], [each["placed"] for each in group["arrivals"]]) == ("rack-a", [2, 1])


def test_a_suspended_kueue_job_is_placed_from_what_is_stored(viewer, cluster, work):
    import_files(cluster, [(name, (SAMPLES / name).read_bytes()) for name in ("nodes.yaml", "kueue-tas.yaml")])
    viewer.get("/clusters/lab/groups/")
    work()
    rows = {row.values[0]: row.values for row in chart(viewer).table.rows}
    assert rows["rack-a"][-2:] == ("2 of training/train", "Gets 2 of 2")
    assert rows["rack-b"][-1] == "Takes at most 1 of 2 · short of nvidia.com/gpu"
    assert rows["No rack"][2] == "1"


def test_a_large_cluster_is_drawn_by_racks_and_a_rack_opens_to_its_nodes(viewer, cluster):
    put(cluster, *(b.node(f"n{at}", {racks.RACK: f"r{at // 10}"}) for at in range(410)))
    rows = chart(viewer).table.rows
    assert (len(rows), rows[0].values[:4], rows[0].url) == (
        41,
        ("r0", "rack", "10", "640 CPUs free"),
        "?in=r0#hierarchy",
    )
    assert [row.values[0] for row in chart(viewer, "?in=r0").table.rows] == [f"n{at}" for at in range(10)]


def test_of_many_racks_each_block_shows_its_best(viewer, cluster, work):
    labels = [{racks.RACK: f"r{at}", racks.BLOCK: f"b{at // 10}"} for at in range(170)]
    nodes = [b.node(f"n{at}", each, cpu=8 if at == 13 else 4) for at, each in enumerate(labels)]
    put(
        cluster, *nodes, racks.pod_group("gang", 3), *(racks.member("gang", at, requests={"cpu": 4}) for at in range(3))
    )
    viewer.get("/clusters/lab/groups/")
    work()
    rows = {row.values[0]: row.values[-1] for row in chart(viewer).table.rows}
    assert len(rows) == 17
    assert rows["b1"].endswith("2 of 3 · short of cpu, in r13")


def test_the_worker_sums_the_nodes_so_that_the_figure_reads_none(viewer, cluster, work):
    put(cluster, b.pod("waits"), *(b.node(f"n{at}", {racks.RACK: f"r{at // 10}"}) for at in range(410)))
    viewer.get("/clusters/lab/groups/")
    work()
    with CaptureQueriesContext(connection) as queries:
        assert len(chart(viewer).table.rows) == 41
    assert "inventory_node" not in str(queries.captured_queries)


def test_every_node_is_drawn_when_no_label_names_a_level(viewer, cluster):
    put(cluster, *(b.node(f"n{at}") for at in range(1300)))
    drawn = chart(viewer)
    assert (len(drawn.table.rows), drawn.figures[0]["data"][0]["type"]) == (1300, "heatmap")


def test_names_stay_text(viewer, cluster, work):
    put(cluster, *racks.racks(), *racks.gpu_node("n", MARKUP), *racks.gang(MARKUP, [4, 4]))
    viewer.get("/clusters/lab/groups/")
    work()
    page = viewer.get("/clusters/lab/groups/")
    assert f"rack {MARKUP}" in text(page)
    assert MARKUP.encode() not in page.content + viewer.get("/clusters/lab/groups/topology/").content


def test_a_run_that_is_not_a_simulation_of_this_cluster_is_not_found(viewer, cluster):
    assert [viewer.get(f"/clusters/lab/groups/?run={run}").status_code for run in ("99", "x", "9" * 30)] == [404] * 3
