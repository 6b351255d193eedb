import pytest

from dra_web.demo import load_demo
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.models import Run
from dra_web.runs.pages.examples import EXAMPLES
from dra_web.runs.pages.forms import SimulationForm
from tests import builders as b
from tests.dra_web.files import manifest, put
from tests.dra_web.pages.reading import text

DEFAULTS = {field.name: field.initial for field in SimulationForm() if field.initial is not None}
MARKUP = '"><img src=x>'


@pytest.fixture
def submit(operator, lab, work):
    """Posts a form, lets the worker work, and gives the page that the form led to."""

    def post(address="/clusters/lab/what-if/", **fields):
        answer = operator.post(address, DEFAULTS | fields)
        work()
        return operator.get(answer.url) if answer.status_code == 302 else answer

    return post


def test_every_pod_of_the_demo_has_its_page_and_every_fix_places_it(operator, work):
    run = ensure_baseline(load_demo())
    work()
    for verdict in run.verdicts.all():
        assert operator.get(f"/clusters/demo/pods/{verdict.name}/").context["pod"] == verdict.value
        for place, fix in enumerate(verdict.value.fixes):
            if fix.is_applicable and not verdict.value.group:
                page = operator.post(f"/runs/{run.pk}/fix/", {"pod": verdict.name, "fix": place}).url
                work()
                assert operator.get(page).context["pod"].outcome == "placed", fix.message


def test_the_pod_page_waits_for_the_run_then_shows_the_funnel_and_the_edit(operator, viewer, lab, work):
    address = "/clusters/lab/pods/default/too-big/"
    assert "Waiting for a worker" in operator.get(address).text
    work()
    page = operator.get(address)
    rows = page.context["groups"][0].funnels[0].rows
    assert [(row.test, row.devices) for row in rows] == [("published", 2), ("class", 2), ("free", 1)]
    assert ("count: 3</del>" in page.text, "count: 1</ins>" in page.text, "Try this fix" in page.text) == (True,) * 3
    assert "Try this fix" not in viewer.get(address).text


def test_a_pod_that_has_only_a_priority_is_offered_a_longer_search_once(operator, submit):
    pods = [b.pod(f"p{n:02}", templates=["one"]) for n in range(30)]
    for all_fixes, is_offered in (("", True), ("on", False)):
        run = submit(manifests=manifest(b.template("one"), *pods).decode(), all_fixes=all_fixes).context["run"]
        page = operator.get(f"/runs/{run.pk}/pods/default/p29/").text
        assert ("ahead of it would take the room" in page, "A longer search" in page) == (True, is_offered)


def test_a_running_pod_has_a_page_and_an_unknown_one_has_none(viewer, lab):
    assert "It runs on" in viewer.get("/clusters/lab/pods/default/holder/").text
    assert viewer.get("/clusters/lab/pods/default/nobody/").status_code == 404


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_runs(operator, submit, name):
    text = operator.get("/clusters/lab/what-if/", {"example": name}).context["form"]["manifests"].value()
    assert submit(manifests=text).context["run"].status == "finished"


def test_the_form_makes_every_change_and_the_run_draws_an_added_node(operator, submit):
    page = submit(drain_nodes="b", add_nodes="a = 2", remove_pods="default/too-big", topology_policy="restricted")
    assert list(page.context["run"].changes.sentences()) == [
        "Add 2 nodes like a.",
        "Remove default/too-big.",
        "Drain b.",
        "Set kubelet's topologyManagerPolicy to restricted on every node.",
    ]
    assert page.context["difference"].changes == {"moved": 1, "removed": 1}
    assert "Placement on a-new-1" in text(operator.get(f"/runs/{page.context['run'].pk}/placement/"))
    assert "a-new-1" in operator.get(f"/runs/{page.context['run'].pk}/compare/").text


def test_editing_a_what_if_starts_from_all_of_it(operator, submit):
    first = submit(manifests=manifest(b.pod("new")).decode(), add_nodes="b", topology_scope="pod").context["run"]
    address = f"/clusters/lab/what-if/?like={first.pk}"
    typed = {field.name: field.value() for field in operator.get(address).context["form"] if field.value()}
    assert submit(address, **typed).context["run"].what_if == first.what_if


def test_a_mistake_keeps_what_was_typed(submit):
    page = submit(manifests="kind: Pod\napiVersion: v1\nmetadata: {name: mine}")
    assert ("{name: mine}" in page.text, "Pod mine: spec" in page.text, Run.objects.count()) == (True, True, 0)


def test_capacity_of_a_pasted_pod(submit):
    page = submit("/clusters/lab/what-if/capacity/", pod="new", manifests=manifest(b.pod("new", {"cpu": 30})).decode())
    assert "4 more pods like default/new fit, on 2 nodes." in page.text


def test_an_evicted_pod_has_its_page_in_the_run(operator, submit):
    run = submit(drain_nodes="a").context["run"]
    page = operator.get(f"/runs/{run.pk}/pods/default/holder/")
    assert "It runs on" in operator.get(f"/runs/{submit().context['run'].pk}/pods/default/holder/").text
    assert (page.context["demand"].pod.is_pending, page.context["pod"].outcome) == (True, "unschedulable")


def test_names_stay_text(operator, cluster, work):
    device = b.device(MARKUP, root=MARKUP)
    wanting = b.template("t", b.request(MARKUP, 2, f"'{MARKUP}' != ''"))
    put(
        cluster,
        b.device_class(),
        b.node(MARKUP, {"rack": MARKUP}),
        b.resource_slice(MARKUP, [device]),
        wanting,
        b.pod(MARKUP, templates=["t"]),
    )
    first = ensure_baseline(cluster)
    work()
    pages = [
        f"/clusters/lab/pods/default/{MARKUP}/",
        operator.post(f"/runs/{first.pk}/fix/", {"pod": f"default/{MARKUP}", "fix": 0}).url,
    ]
    fixed = Run.objects.first()
    pages += [f"/runs/{fixed.pk}/compare/", f"/clusters/lab/what-if/?like={fixed.pk}&manifests=</textarea>{MARKUP}"]
    pages += [
        operator.post(f"/clusters/lab/what-if/capacity/?like={fixed.pk}", DEFAULTS | {"pod": MARKUP, "keep": "on"}).url
    ]
    work()
    for address in pages:
        page = operator.get(address)
        assert (page.status_code, "<img src=x" in page.text, "&lt;img src=x" in page.text) == (200, False, True), (
            address
        )


@pytest.mark.parametrize(
    ("cpus", "headline"),
    [
        (["1"], "default/new-0 would fit."),
        (["900"], "default/new-0 would not fit."),
        (["1", "1"], "All 2 newly pending pods would fit."),
        (["1", "900"], "1 of the 2 newly pending pods would fit."),
        (["900", "900"], "None of the 2 newly pending pods would fit."),
    ],
)
def test_a_what_if_leads_with_the_pods_that_it_adds(submit, cpus, headline):
    pods = [b.pod(f"new-{number}", {"cpu": cpu}) for number, cpu in enumerate(cpus)]
    page = submit(manifests=manifest(*pods).decode())
    assert headline in text(page)
    assert page.context["page"][0].name == "default/new-0"
    assert text(page).count("The same cause as above") == (cpus == ["900", "900"])


def test_a_what_if_that_adds_no_pod_leads_with_the_whole_cluster(submit):
    assert "newly pending" not in text(submit(add_nodes="a=1"))


def test_planning_without_a_node_group_asks_for_one_and_keeps_the_what_if(operator, submit, work):
    run = submit(manifests=manifest(b.pod("new", {"cpu": "900"})).decode()).context["run"]
    address = operator.post(f"/runs/{run.pk}/plan/").url
    assert address == f"/clusters/lab/scale-up/?like={run.pk}"
    operator.get(address)
    work()
    assert "Say which nodes can be added" in text(operator.get(address))
    operator.post(address, {"form": "new_group", "like": "a"}, follow=True)
    work()
    assert "default/new would not fit. It fits no node group" in text(operator.get(address))
