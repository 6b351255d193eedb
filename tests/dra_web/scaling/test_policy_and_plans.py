import pytest

from allocator.analysis.scaling import Policy, read_policy, typed_policy
from allocator.analysis.what_if import WhatIf
from allocator.model.base import to_plain
from allocator.readers import read
from dra_web.demo import load_demo
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import SCALE_UP
from dra_web.runs.models import Run
from dra_web.runs.results import load_result
from dra_web.scaling.policies import store_policy, stored_policy
from tests.allocator.analysis.scaling.plans import BASICS, full_node, wanting
from tests.builders import GPU
from tests.dra_web.files import put
from tests.dra_web.pages.reading import rows, text

POLICY = "nodeGroups: [{name: big, like: a}]\nlimits: [{name: cards, driver: gpu.example.com, max: 24}]"
ENDPOINT, RUNS, PAGE = "/api/v1/clusters/lab/policy/", "/api/v1/clusters/lab/runs/", "/clusters/lab/scale-up/"
MARKUP = '"><img src=x>'


@pytest.fixture
def lab(cluster):
    put(cluster, *BASICS, *full_node("a", labels={"zone": "x"}), *wanting(8, 8, 8))
    cluster.refresh_from_db()
    store_policy(cluster, read_policy(POLICY.encode(), ""))
    return cluster


def start(api, **options):
    return api.post(RUNS, {"kind": "scale-up", "options": options}, content_type="application/json")


def test_a_policy_is_put_as_a_file_read_back_as_json_and_emptied(api, lab):
    stored = api.put(ENDPOINT, "flags: [--max-nodes-total=3]", content_type="application/x-www-form-urlencoded").json()
    assert (
        api.get(ENDPOINT).json() == stored == {"limits": [{"name": "max-nodes-total", "resource": "nodes", "max": 3}]}
    )
    assert api.put(ENDPOINT, stored, content_type="application/json").json() == stored
    assert (api.delete(ENDPOINT).status_code, api.get(ENDPOINT).json()) == (204, {})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("limits: [{driver: d, maxx: 1}]", "limits[0].maxx"),
        ("nodeGroups: [{name: g, like: b}]", "there is no node called b"),
        ("limits: [{deviceClass: nope, max: 1}]", "there is no DeviceClass nope"),
        ('{"limits": [{"driver": "\\u0000", "max": 1}]}', "NUL"),
        ("", "expected one policy"),
    ],
)
def test_a_bad_policy_is_refused_and_the_stored_one_stays(api, lab, body, message):
    before, response = stored_policy(lab), api.put(ENDPOINT, body, content_type="application/yaml")
    assert (response.status_code, message in response.text, stored_policy(lab)) == (400, True, before)


def test_a_viewer_reads_the_policy_and_cannot_change_it(viewer, lab):
    assert viewer.get(ENDPOINT).status_code == 200
    changes = [viewer.put(ENDPOINT, "{}"), viewer.delete(ENDPOINT), viewer.post(PAGE, {"form": "file", "text": "{}"})]
    assert [response.status_code for response in changes] == [403] * 3


def test_a_run_keeps_the_policy_that_it_was_started_with(api, lab, work):
    run = start(api).json()["id"]
    store_policy(lab, Policy())
    work()
    plan = api.get(f"/api/v1/runs/{run}/report/").json()
    assert (plan["add"], plan["pods"][2]["cause"]["wanted"]) == ({"big": 2}, 32)
    nodes = read(api.get(f"/api/v1/runs/{run}/files/nodes.yaml").content, "").objects
    assert [item.name for item in nodes if item.KIND == "Node"] == ["big-new-1", "big-new-2"]


def test_a_run_may_bring_its_own_policy_which_is_checked_at_once(api, lab, work):
    run = start(api, policy={"nodeGroups": [{"name": "g", "like": "a"}], "flags": ["--max-nodes-total=2"]}).json()["id"]
    work()
    assert api.get(f"/api/v1/runs/{run}/report/").json()["add"] == {"g": 1}
    for policy in ({"nodeGroups": [{"name": "g", "like": "b"}]}, {"limits": [{"max": 1}]}, {"limit": []}):
        assert start(api, policy=policy).status_code == 400


def test_the_page_plans_once_and_shows_used_planned_and_maximum(viewer, lab, work):
    viewer.get(PAGE)
    work()
    assert rows(viewer.get(PAGE))[f"cards {GPU} · from slices"].startswith("8 +16 24 Caps the plan")
    assert Run.objects.count() == 1


def test_limits_and_groups_are_added_changed_and_removed_without_yaml(operator, lab):
    for change in (
        {"form": "new_limit", "subject": "resource:memory", "max": "2Ti", "selector": "zone=x"},
        {"form": "new_limit", "subject": f"device_class:{GPU}", "min": "8", "max": "1,000"},
        {"form": "limit", "name": f"class {GPU}", "max": "64"},
        {"form": "limit", "name": "cards", "remove": "true"},
        {"form": "new_group", "like": "a", "price": "2.5"},
        {"form": "group", "name": "big", "max": "3", "priority": "1", "price": "4"},
        {"form": "expander", "first": "price", "second": "least-nodes"},
    ):
        assert operator.post(PAGE, change).status_code == 302, change
    policy = stored_policy(lab)
    assert [(each.name, each.min, each.most) for each in policy.limits] == [
        ("memory where zone=x", None, 2 << 40),
        (f"class {GPU}", None, 64),
    ]
    assert [(each.name, each.max, each.price) for each in policy.node_groups] == [("big", 3, 4), ("a", None, 2.5)]
    assert policy.expander == "price,least-nodes"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"form": "new_limit", "subject": "resource:nodes"}, "Nothing was changed: give min, max or both."),
        ({"form": "limit", "name": "cards", "max": "many"}, "Nothing was changed: max: 'many' is not a quantity"),
        ({"form": "limit", "name": "gone", "max": "1"}, "the policy no longer has gone"),
        ({"form": "group", "name": "big", "max": "x"}, "max: Enter a whole number."),
        ({"form": "new_group", "like": "b"}, "there is no node called b"),
        ({"form": "file", "text": "limits: [{maxx: 1}]"}, "limits[0].maxx: unknown key"),
    ],
)
def test_a_bad_change_is_explained_and_not_stored(operator, lab, change, message):
    before = stored_policy(lab)
    assert (message in text(operator.post(PAGE, change)), stored_policy(lab)) == (True, before)


def test_a_policy_whose_node_has_left_says_so_and_can_still_be_edited(operator, lab):
    put(lab, *BASICS, *full_node("b"), replace=True)
    assert "there is no node called a" in text(operator.get(PAGE))
    assert operator.post(PAGE, {"form": "limit", "name": "cards", "max": "8"}).status_code == 302


@pytest.mark.parametrize("from_zero", [False, True])
def test_a_simulation_with_the_plans_nodes_places_the_same_pods(operator, lab, work, from_zero):
    if from_zero:
        objects = [{"apiVersion": each.API_VERSION, "kind": each.KIND} | to_plain(each) for each in full_node("z")[:2]]
        store_policy(lab, typed_policy({"nodeGroups": [{"name": "big", "manifests": objects, "max": 2}]}))
    plan = operator.post(f"{PAGE}run/", {"scoring": "least-allocated", "search_steps": 1000}).url
    work()
    assert "Limit reached" in rows(operator.get(plan))["default/p2"]
    simulation = operator.post(f"{plan}simulate/").url
    work()
    assert "big-new-2" in rows(operator.get(simulation))["default/p1"]


def test_an_edit_from_a_plans_page_is_planned_for_the_same_what_if(operator, lab, work):
    first = start_run(lab, SCALE_UP, what_if=WhatIf(remove_pods=("default/p0",)))
    work()
    page = f"{PAGE}?like={first.pk}"
    assert f'href="{page}"' in operator.get(first.get_absolute_url()).text
    assert operator.post(page, {"form": "limit", "name": "cards", "max": "16"}).url == page
    operator.get(page)
    work()
    assert "1 of 2 pending pods placed" in text(operator.get(page))
    assert Run.objects.count() == 2


def test_a_plan_under_an_earlier_policy_offers_to_plan_again(operator, lab, work):
    url = start_run(lab, SCALE_UP).get_absolute_url()
    work()
    assert "Plan with the stored policy" not in text(operator.get(url))
    operator.post(PAGE, {"form": "limit", "name": "cards", "max": "32"})
    assert "Plan with the stored policy" in text(operator.get(url))
    again = operator.post(f"{url}plan/").url
    work()
    assert "3 of 3 pending pods placed" in text(operator.get(again))


def test_editing_a_simulation_of_a_plan_keeps_the_names_of_its_nodes(operator, lab, work):
    plan = start_run(lab, SCALE_UP)
    work()
    operator.post(f"{plan.get_absolute_url()}simulate/")
    simulation = Run.objects.first()
    fields = {"scoring": "least-allocated", "search_steps": 1000, "keep": "on"}
    operator.post(f"/clusters/lab/what-if/?like={simulation.pk}", fields)
    assert Run.objects.first().changes.add_nodes[0].name == "big"


def test_text_in_a_policy_stays_text(operator, lab, work):
    limit = {"name": MARKUP, "type": GPU, "nodeSelector": {"matchLabels": {}}, "max": 8}
    others = [limit, {"driver": f"d{MARKUP}", "max": 1}]
    store_policy(lab, typed_policy({"nodeGroups": [{"name": "g", "like": "a"}], "limits": others}))
    run = start_run(lab, SCALE_UP)
    work()
    for address in (PAGE, f"/runs/{run.pk}/"):
        page = operator.get(address, {"type": MARKUP}).text
        assert ("<img src=x" in page, "&lt;img src=x" in page) == (False, True)


def test_the_demos_policy_adds_nodes_and_caps_one_group(db, work):
    run = start_run(load_demo(), SCALE_UP)
    work()
    plan = load_result(run)
    assert (plan.add["h100"], plan.add["rig"], [use.name for use in plan.limits if use.binds]) == (1, 1, ["l4-cards"])
