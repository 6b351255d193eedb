import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext

from dra_web.inventory.importing import import_files
from dra_web.runs.automatic import ensure_baseline
from tests import builders as b
from tests.dra_web.files import gpu_node, lscpu, manifest, put

TABS = ["", "fleet/", "nodes/", "pods/", "claims/", "slices/", "topologies/", "upload/", "runs/", "assign/"]
TABS += ["lint/", "lint/panel/", "slice-order/", "what-if/selector/"]
TABS += ["groups/", "groups/topology/"]
TABS += ["what-if/", "what-if/capacity/"]
FORMS = ("assign/", "what-if/", "capacity/")  # A viewer sees these with the button disabled.
TABS += ["scale-up/"]
TABS += ["search/?q=gpu-0"]
TABS += ["history/", "freshness/"]
MARKUP = '"><img src=x>'


def addresses(cluster, work):
    run = ensure_baseline(cluster)
    work()
    return ["/", *(f"/clusters/{cluster.name}/{tab}" for tab in TABS), *([f"/runs/{run.pk}/"] if run else [])]


def test_an_empty_cluster_has_every_page(operator, cluster, work):
    assert {operator.get(address).status_code for address in addresses(cluster, work)} == {200}


def test_the_number_of_queries_does_not_grow_with_the_cluster(operator, lab, work):
    def count(address):
        with CaptureQueriesContext(connection) as queries:
            assert operator.get(address).status_code == 200
        return len(queries)

    before = [count(address) for address in addresses(lab, work)]
    for number in range(20):
        name = f"n{number}"
        put(lab, *gpu_node(name), *b.running(f"holder-{number}", name, "gpu-0"), b.pod(f"waits-{number}"))
        import_files(lab, [("lscpu.txt", lscpu(2 * number + 2))], node=name)
    after = [count(address) for address in addresses(lab, work)]
    assert all(now <= then for now, then in zip(after, before, strict=True)), (before, after)


def test_text_from_files_and_addresses_stays_text(operator, cluster, work):
    objects = [
        b.device_class(),
        b.node(MARKUP, {MARKUP: MARKUP}),
        b.resource_slice(MARKUP, [b.device(f"{MARKUP}{n}", productName=MARKUP) for n in range(2)]),
        *b.running(f"held{MARKUP}", MARKUP, f"{MARKUP}0"),
        b.template("one", b.request()),
        b.pod(f"fits{MARKUP}", templates=["one"]),
        b.pod(f"stuck{MARKUP}", templates=[MARKUP]),
    ]
    import_files(cluster, [(MARKUP, manifest(*objects)), (MARKUP, lscpu())], node=MARKUP)
    for address in addresses(cluster, work):
        for query in ({}, dict.fromkeys(["q", "node", "name", "code", "group", "measure", "map", "ordering"], MARKUP)):
            response = operator.get(address, query)
            assert (response.status_code, "<img src=x" in response.text) == (200, False), address


def test_a_viewer_is_offered_nothing_that_would_be_refused(viewer, lab, work):
    for address in [*addresses(lab, work), "/new/"]:
        page = viewer.get(address).text
        assert page.count('method="post"') == page.count('action="/sign-out/"') + address.endswith(FORMS), address


@pytest.mark.parametrize("address", ["/clusters/none/", "/runs/7/", f"/runs/{10**30}/", "/clusters/lab/assign/?like=7"])
def test_what_is_not_there_gets_the_404_page(viewer, lab, address):
    response = viewer.get(address)
    assert (response.status_code, "Nothing is here" in response.text) == (404, True)


@pytest.mark.parametrize(
    ("address", "advice"),
    [
        ("/clusters/lab/nodes/<b>/", "lab has no node called &#x27;&lt;b&gt;&#x27;."),
        ("/clusters/Lab/", "Did you mean &#x27;lab&#x27;?"),
        ("/runs/7/", "There is no run 7."),
        ("/clusters/lab/assign/?like=7", "may be mistyped"),
        ("/no/such/page/", "may be mistyped"),
    ],
)
def test_the_404_page_gives_the_reason_where_there_is_one(viewer, lab, address, advice):
    assert advice in viewer.get(address).text


def test_the_500_page_needs_no_request_and_no_database():
    assert "Something went wrong" in render_to_string("500.html")
