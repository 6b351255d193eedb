from pathlib import Path

import plotly.graph_objects as go
import pytest
import yaml

from dra_web import demo
from dra_web.inventory.importing import import_files
from tests import builders as b
from tests.dra_web.files import put
from tests.dra_web.pages.reading import rows, text

STUDIO = Path(demo.__file__).parent / "cluster/slice-order.yaml"
NODE = "/clusters/lab/nodes/mixed-a/"
EXPORT = "/api/v1/clusters/lab/nodes/mixed-a/export/"
COMPARE = "/clusters/lab/slice-order/"


@pytest.fixture(autouse=True)
def studio(cluster):
    import_files(cluster, [("studio.yaml", STUDIO.read_bytes())])


def test_the_node_page_traces_a_claim_under_the_ordering_in_its_address(viewer):
    query = {"claim": "template:studio/preview"}
    assert "It takes gpu-0." in text(viewer.get(NODE, query))
    assert "It takes gpu-3." in text(viewer.get(NODE, query | {"order": "attribute:memory,-numaNode"}))


def test_a_claim_that_cannot_be_traced_leaves_the_ordering_that_is_drawn(viewer):
    response = viewer.get(NODE, {"order": "smallest-fit", "claim": "studio/gone"})
    assert "There is no ResourceClaim called studio/gone." in text(response)
    assert '<option value="smallest-fit" selected>' in response.text


def test_an_allocated_claim_is_traced_as_if_it_had_let_go(viewer, cluster):
    put(cluster, *b.running("job", "mixed-a", "gpu-0"))
    assert "It takes gpu-0." in text(viewer.get(NODE, {"claim": "default/job"}))
    assert "1 passed over: allocated" in text(viewer.get(NODE, {"claim": "template:studio/preview"}))


@pytest.mark.parametrize("query", [{"order": "<i>x"}, {"order": "attribute:<i>x"}, {"claim": "<i>x"}])
def test_a_faulty_address_is_explained_as_text(viewer, query):
    page = viewer.get(NODE, query)
    assert (page.status_code, "<i>x" in page.text, "&lt;i&gt;x" in page.text) == (200, False, True)


def test_only_a_static_ordering_offers_an_export(viewer):
    offered = ["Export slices" in text(viewer.get(NODE, {"order": order})) for order in ("smallest-fit", "best-fit")]
    assert offered == [True, False]


def test_the_node_page_says_when_the_order_is_random(viewer, cluster):
    assert "random order" not in text(viewer.get(NODE))
    import_files(cluster, [("old.yaml", STUDIO.read_bytes().replace(b"v1.36.3", b"v1.35.0"))])
    assert "random order" in text(viewer.get(NODE))


def test_the_export_is_a_download_in_json_or_yaml(api, client):
    listed, download = api.get(EXPORT).json(), api.get(EXPORT, {"output": "yaml"})
    assert [each["name"] for each in listed["items"][0]["spec"]["devices"]] == ["gpu-1", "gpu-3", "gpu-0", "gpu-2"]
    assert yaml.safe_load(download.content) == listed
    assert download["Content-Disposition"] == 'attachment; filename="mixed-a-slices.yaml"'
    refused = [api.get(EXPORT, {"order": "best-fit"}), api.get(EXPORT.replace("mixed", "no")), client.get(EXPORT)]
    assert [each.status_code for each in refused] == [400, 404, 401]


def test_a_comparison_shows_which_orderings_place_which_pods(operator, work):
    address = operator.post(COMPARE, {"attribute": "-memory", "scoring": "least-allocated"}).url
    work()
    page = operator.get(address)
    assert "smallest-fit and best-fit place 4 of 4 pods, and kubernetes 3." in text(page)
    assert "dra-web order slices.yaml --by smallest-fit -o yaml" in text(page)
    assert rows(page)["studio/render-1"].startswith("Not placed Not placed Not placed Placed Placed")
    assert all(go.Figure(figure).data for figure in page.context["chart"].figures)


def test_a_faulty_form_starts_nothing(operator, viewer, cluster):
    assert "expected a whole number" in text(operator.post(COMPARE, {"rank": "x=high", "scoring": "least-allocated"}))
    assert (viewer.post(COMPARE).status_code, cluster.runs.count()) == (403, 0)


def test_runs_take_orderings_through_the_api(api, work):
    def start(kind, **options):
        return api.post("/api/v1/clusters/lab/runs/", {"kind": kind, "options": options}, "application/json")

    one, several = start("simulate", order="best-fit").json(), start("compare", orderings=["rank", "best-fit"]).json()
    work()
    assert api.get(one["url"]).json()["outcomes"] == {"placed": 4}
    assert [trial["placed"] for trial in api.get(f"{several['url']}report/").json()["trials"]] == [3, 4]
    faulty = [start("simulate", order="x"), start("compare", orderings=[]), start("compare", order="rank")]
    assert [each.status_code for each in faulty] == [400] * 3
