import json
import shlex

import pytest
import yaml

from allocator.cpu.views import PolicyChoice
from allocator.model.facts import NodeFacts
from allocator.model.gates import FeatureGates
from allocator.model.kubelet import KubeletSettings
from dra_web.runs.kinds import KINDS
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.pages.kubelet_config import kubelet_config
from tests import builders as b
from tests.dra_web.files import put
from tests.dra_web.pages.reading import rows, text

POLICY = {"topology_policy": "none", "topology_scope": "container"}


def simulate(client, **fields):
    return client.post("/clusters/lab/simulate/", {"scoring": "least-allocated", "search_steps": 1000, **fields}).url


def assign(client, wanted, node="a", **fields):
    policies = {f"{prefix}-{name}": value for prefix in "ab" for name, value in POLICY.items()}
    return client.post(f"/clusters/lab/assign/?node={node}", {"wanted": wanted, "start": "empty"} | policies | fields)


def test_a_run_is_polled_until_it_ends(operator, lab, work):
    url = simulate(operator)
    assert "Waiting for a worker" in text(operator.get(f"{url}progress/"))
    work()
    assert "run-ended" in operator.get(f"{url}progress/").headers["HX-Trigger"]


def test_a_run_shows_each_verdict_and_the_placement(operator, lab, work):
    url = simulate(operator)
    work()
    response = operator.get(url)
    assert rows(response)["default/fits"].startswith("Placed b gpu-0, gpu-1")
    assert rows(response)["default/too-big"].startswith("Unschedulable")
    assert [step[0] for step in operator.get(f"{url}placement/").context["chart"].steps] == ["default/fits"]
    assert list(rows(operator.get(url, {"outcome": "placed", "map": "no-such-node"}))) == ["default/fits"]
    assert "Placement" not in text(operator.get(url, {"name": "default/too-big"}))
    assert "Placement on b" in text(operator.get(f"{url}placement/", {"map": "no-such-node"}))


def test_a_run_still_shows_after_its_node_has_gone(operator, lab, work):
    url = simulate(operator)
    work()
    put(lab, b.node("other"), replace=True)
    assert "Placement on b" in text(operator.get(f"{url}placement/"))
    assert "The cluster has changed since." in text(operator.get(url))


def test_options_reach_the_run_its_repeat_and_its_api_call(operator, api, lab):
    url = simulate(operator, scoring="most-allocated", gates_off=["DRADeviceTaints"])
    operator.post(f"{url}repeat/")
    words = shlex.split(operator.get(url).context["start_call"].replace("\\\n", ""))
    assert api.post(words[3], json.loads(words[-1]), "application/json").status_code == 202
    options = [KINDS[run.kind].read_options(run.options) for run in lab.runs.all()]
    assert [(each.scoring, each.gates) for each in options] == [
        ("most-allocated", FeatureGates(device_taints=False))
    ] * 3


def test_a_run_with_the_form_left_alone_is_a_default_run(operator, lab):
    simulate(operator, **{field.name: field.initial for field in SimulationForm() if field.initial})
    assert [(run.options, run.is_baseline) for run in lab.runs.all()] == [({}, True)]


def test_a_cancelled_run_says_so(operator, lab):
    assert "It was cancelled" in text(operator.post(f"{simulate(operator)}cancel/", follow=True))


def test_a_full_queue_is_explained(operator, lab, settings):
    settings.MAX_QUEUED_RUNS = 0
    assert "The run was not started: 0 runs are queued" in text(operator.get(simulate(operator)))


def test_the_assignment_form_starts_from_a_node_that_has_files(viewer, lab):
    assert "a as it is now" in text(viewer.get("/clusters/lab/assign/"))
    assert "The CPUs of b are not known" in text(viewer.get("/clusters/lab/assign/?node=b"))
    assert "/api/v1/nodes/b/proxy/configz" in text(viewer.get("/clusters/lab/assign/?node=b"))
    assert "There is no node called z" in text(viewer.get("/clusters/lab/assign/?node=z"))


def test_two_sets_of_options_are_compared(operator, lab, work):
    url = assign(operator, "4", compare="on", **{"b-options": ["distribute-cpus-across-cores"]}).url
    work()
    first, second = text(operator.get(url)).split("Options B")
    assert "Whole cores 2 Split cores 0" in first
    assert "Whole cores 0 Split cores 4" in second


def test_several_counts_become_pods_and_fill_the_form_again(operator, lab, work):
    url = assign(operator, "8, 6 4").url
    work()
    assert "new/pod-3 Rejected" in text(operator.get(url))
    assert (
        operator.get(f"/clusters/lab/assign/?like={lab.runs.get().pk}").context["form"]["wanted"].value() == "8, 6, 4"
    )


@pytest.mark.parametrize(
    ("wanted", "fields", "message"),
    [
        ("0", {}, "between 1 and 8,192"),
        ("2.5", {}, "whole numbers of CPUs"),
        ("default/nobody", {}, "has no pod 'default/nobody'"),
        ("2", {"a-reserved_cpus": "3-1"}, "runs backwards"),
    ],
)
def test_a_bad_assignment_is_refused_with_its_cause(operator, lab, wanted, fields, message):
    assert message in text(assign(operator, wanted, **fields))
    assert not lab.runs.exists()


def test_the_options_that_were_tried_are_written_for_kubelet_with_what_they_need(operator, lab, work):
    fields = {"a-options": ["distribute-cpus-across-cores"], "a-reserved_cpus": "0,8"}
    url = assign(operator, "4", **fields).url
    work()
    (tried,) = operator.get(url).context["sets"]
    assert yaml.safe_load(tried["config"].text) == {
        "cpuManagerPolicy": "static",
        "cpuManagerPolicyOptions": {"distribute-cpus-across-cores": "true"},
        "reservedSystemCPUs": "0,8",
        "topologyManagerPolicy": POLICY["topology_policy"],
        "topologyManagerScope": POLICY["topology_scope"],
    }
    assert "needs the feature gate CPUManagerPolicyAlphaOptions" in text(operator.get(url))


def test_the_written_options_undo_the_nodes_own_and_keep_its_numa_limit():
    own = {"prefer-closest-numa-nodes": "true", "max-allowable-numa-nodes": "16"}
    facts = NodeFacts(kubelet=KubeletSettings(topology_manager_policy_options=own))
    choice = PolicyChoice(options=(), prefer_closest_numa_nodes=False, reserved_cpus="0")
    written = yaml.safe_load(kubelet_config(choice, facts).text)
    assert written["topologyManagerPolicyOptions"] == own | {"prefer-closest-numa-nodes": "false"}
    assert written["cpuManagerPolicyOptions"] == {}
