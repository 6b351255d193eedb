import json

import pytest
from click.testing import CliRunner

from dra_web.cli import main
from tests.builders import device, resource_slice
from tests.dra_web.files import manifest, small_cluster


def run(command, *arguments):
    return CliRunner().invoke(
        main, [command, "-", *arguments], input=manifest(*small_cluster()), catch_exceptions=False
    )


def test_the_default_report_has_fixes():
    assert "fix           Ask for 1 GPU instead of 3 in request gpu." in run("simulate").stdout
    assert json.loads(run("simulate", "-o", "json").stdout)["pods"][1]["fixes"][0]["kind"] == "count"


def test_capacity_follows_the_contract():
    result = run("capacity", "--pod", "default/holder", "-o", "json")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["count"], answer["nodes"], answer["domains"]) == (
        0,
        3,
        {"a": 1, "b": 2},
        {"1": 1, "2": 2},
    )
    assert "3 more pods like default/holder fit, on 2 nodes." in run("capacity", "--pod", "holder").stdout
    assert '"b",2,"not_enough_free_devices","gpu"' in run("capacity", "--pod", "holder", "-o", "csv").stdout


def test_capacity_exits_with_1_if_none_fits():
    result = run("capacity", "--pod", "too-big")
    assert (result.exit_code, "No more pods like default/too-big fit." in result.stdout) == (1, True)


def test_flags_and_a_file_add_up_to_one_what_if(tmp_path):
    (path := tmp_path / "changes.yaml").write_text("addNodes: [{like: a, count: 2}]")
    result = run(
        "capacity",
        "--pod",
        "fits",
        "--what-if",
        str(path),
        "--remove-pod",
        "holder",
        "--drain",
        "b",
        "--add-nodes",
        "b",
        "-o",
        "json",
    )
    assert list(json.loads(result.stdout)["nodes"]) == ["a", "a-new-1", "a-new-2", "b-new-1"]


def test_the_report_prints_as_csv_and_the_claims_as_yaml():
    assert (
        run("simulate", "-o", "csv")
        .stdout.splitlines()[1]
        .startswith('"default/fits","placed","b","gpu.example.com/b/gpu-0 ')
    )
    assert "kind: ResourceClaim" in run("simulate", "-o", "yaml").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["capacity", "--pod", "nobody"], "there is no pod called default/nobody"),
        (["simulate", "--drain", "z"], "there is no node called z"),
        (["simulate", "--add-nodes", "a=many"], "NODE=COUNT"),
        (["simulate", "--kubelet", "static"], "FIELD=VALUE"),
        (["simulate", "--what-if", "missing.yaml"], "missing.yaml: no such file"),
    ],
)
def test_bad_input_exits_with_2(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_lint_and_order_see_the_cluster_after_a_what_if(tmp_path):
    def pools(*arguments):
        items = json.loads(run("order", "-o", "json", *arguments).stdout)["items"]
        return {item["spec"]["pool"]["name"] for item in items}

    assert pools("--add-nodes", "a") - pools() == {"a-new-1"}
    broken = resource_slice("a", [device("extra")], name="extra", pool={"name": "extra", "resourceSliceCount": 2})
    (tmp_path / "what-if.json").write_text(json.dumps({"manifests": manifest(broken).decode()}))
    assert "pool_incomplete" not in run("lint").stdout
    assert "pool_incomplete" in run("lint", "--what-if", str(tmp_path / "what-if.json")).stdout
