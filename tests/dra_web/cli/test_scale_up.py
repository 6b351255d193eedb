import json

import pytest
from click.testing import CliRunner

from dra_web.cli import main
from tests.allocator.analysis.scaling.plans import BASICS, full_node, wanting
from tests.dra_web.files import manifest

POLICY = "nodeGroups: [{name: big, like: a, max: 20}]\nlimits: [{name: cards, driver: gpu.example.com, max: 24}]"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cluster.json").write_bytes(manifest(*BASICS, *full_node("a"), *wanting(8, 8, 8)))

    def scale_up(*arguments, policy=POLICY):
        (tmp_path / "policy.yaml").write_text(policy)
        command = ["scale-up", "cluster.json", "--policy", "policy.yaml", *arguments]
        return CliRunner().invoke(main, command, catch_exceptions=False)

    return scale_up


def test_json_has_the_fields_of_the_contract_and_a_capped_plan_exits_with_1(run):
    result = run("-o", "json")
    plan = json.loads(result.stdout)
    assert (result.exit_code, plan["add"]) == (1, {"big": 2})
    assert plan["limits"][0].items() >= {"name": "cards", "used": 8, "after": 24, "max": 24}.items()
    assert [pod["cause"] and pod["cause"]["code"] for pod in plan["pods"]] == [None, None, "limit_reached"]


def test_a_plan_that_places_every_pod_exits_with_0(run):
    result = run(policy=POLICY.replace("24", "32"))
    assert (result.exit_code, "Add 3 nodes: 3 of big. 3 of 3 pending pods placed" in result.stdout) == (0, True)


def test_the_tables_show_the_limit_and_what_would_admit_the_pod(run):
    words = " ".join(run().stdout.split())
    assert "cards 8 24 - 24 gpu.example.com" in words
    assert "A maximum of 32 would admit it. (limit_reached)" in words


def test_the_autoscalers_flags_add_limits(run):
    plan = json.loads(run("--cores-total", "0:128", "--gpu-total=some model:0:1", "-o", "json").stdout)
    assert plan["add"] == {"big": 1}
    assert [limit["name"] for limit in plan["limits"]] == ["cards", "cores-total", "gpu-total/some model"]


def test_the_new_nodes_as_yaml_are_input_for_simulate(run):
    nodes = run("-o", "yaml").stdout
    report = CliRunner().invoke(main, ["simulate", "cluster.json", "-", "-o", "json"], input=nodes)
    assert [pod["node"] for pod in json.loads(report.stdout)["pods"]] == ["big-new-1", "big-new-2", None]


@pytest.mark.parametrize(
    ("arguments", "policy", "message"),
    [
        ((), "limit: []", "policy.yaml: limit: unknown key"),
        ((), "nodeGroups: [{name: g, like: b}]", "policy.yaml: nodeGroups[0].like: there is no node called b"),
        (("--cores-total", "9"), POLICY, "Error: --cores-total: '9' is not of the form MIN:MAX"),
        (("--policy", "absent.yaml"), POLICY, "absent.yaml"),
    ],
)
def test_bad_input_exits_with_2(run, arguments, policy, message):
    result = run(*arguments, policy=policy)
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True)


def test_only_narrows_the_pods_and_the_exit_status(run):
    first, _, last = (pod["name"] for pod in json.loads(run("-o", "json").stdout)["pods"])
    assert [run("--only", name).exit_code for name in (first, last)] == [0, 1]
    assert last not in run("--only", first).stdout
