import json
import subprocess
import sys

import pytest

from tests.builders import device, device_class, manifest, node, pod, resource_slice, template
from tests.dra_web.cli.running import run

TAINTED = {"taints": [{"key": "unhealthy", "effect": "NoSchedule"}]}


def dump(*objects):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": list(map(manifest, objects))})


def gpu_cluster(*pods, gpu=None):
    wanting = [pod(name, templates=["gpu"]) for name in pods]
    return dump(node("a"), resource_slice("a", [device("gpu-0", gpu)]), device_class(), template("gpu"), *wanting)


def simulate(text, *arguments):
    return run("simulate", "-", *arguments, stdin=text)


def test_skipped_kinds_are_counted_on_standard_error():
    result = simulate("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent}}", "-o", "json")
    assert (json.loads(result.stdout)["pods"], result.exit_code) == ([], 0)
    assert "1 DaemonSet" in result.stderr


def test_json_has_every_field_of_the_contract_even_when_empty():
    result = simulate(gpu_cluster("p"), "-o", "json")
    (placed,) = json.loads(result.stdout)["pods"]
    expected = {
        "name": "default/p",
        "outcome": "placed",
        "node": "a",
        "cpus": {},
        "cause": None,
        "fixes": [],
        "warnings": [],
    }
    assert (result.exit_code, {key: placed[key] for key in expected}) == (0, expected)
    assert placed["claims"]["gpu"]["devices"]["results"][0]["device"] == "gpu-0"


def test_pods_that_fail_alike_are_told_once_and_exit_with_1():
    result = simulate(gpu_cluster("p", "q", "r"))
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.exit_code == 1
    assert lines[:4] == ["POD NODE GETS", "default/p a gpu: gpu-0", "", "unschedulable default/q, default/r"]
    assert {"in the way default/p", "3 pods: 1 placed, 2 unschedulable"} <= set(lines)


def test_nothing_pending_is_well():
    result = simulate(dump(node("a")))
    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, "No pod or claim is pending.")


def test_markup_and_escape_codes_in_the_input_stay_text():
    result = simulate(dump(node("a"), pod("p", nodeSelector={"[/red]": "\x1b[2J\n:smile:"})))
    assert r"[/red]=\x1b[2J\n:smile:" in result.stdout


@pytest.mark.parametrize(("arguments", "status"), [((), 1), (("--feature-gates", "DRADeviceTaints=false"), 0)])
def test_feature_gates_reach_the_allocator(arguments, status):
    assert simulate(gpu_cluster("p", gpu=TAINTED), *arguments).exit_code == status


def test_most_allocated_scoring_packs():
    result = simulate(dump(node("a"), node("b", cpu=8), pod("p", {"cpu": 4})), "--scoring=most-allocated", "-ojson")
    assert json.loads(result.stdout)["pods"][0]["node"] == "b"


def test_node_files_pin_cpus_unless_kubelet_would_refuse_to_start(tmp_path):
    (tmp_path / "lscpu").write_text("# CPU,Core,Socket,Node\n" + "".join(f"{n},{n},0,0\n" for n in range(4)))
    config = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ncpuManagerPolicy: static\n"
    guaranteed = pod("p", containers=[{"name": "main", "resources": {"limits": {"cpu": 2, "memory": "1Gi"}}}])
    files = [f"--node-file=a={tmp_path / name}" for name in ("lscpu", "kubelet")]

    (tmp_path / "kubelet").write_text(config + "reservedSystemCPUs: '0'\n")
    assert "main: CPUs 1-2" in simulate(dump(node("a"), guaranteed), *files).stdout

    (tmp_path / "kubelet").write_text(config + "reservedSystemCPUs: '9'\n")
    refused = simulate(dump(node("a"), guaranteed), *files)
    assert (refused.exit_code, "Node a" in refused.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "arguments", "named"),
    [
        ("kind: [", (), "line"),
        (dump(node("a")).replace('"64"', '"lots"'), (), "lots"),
        (dump(node("a")), ("absent.yaml",), "absent.yaml"),
        (dump(node("a")), ("--node-file", "a"), "NODE=FILE"),
        (dump(node("a")), ("--feature-gates", "DRATypo=false"), "DRATypo"),
        (dump(node("a")), ("--feature-gates", "DRADeviceTaints"), "GATE=true"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(text, arguments, named):
    result = simulate(text, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert named in result.stderr


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"django", "rich", "msgspec", "allocator.readers", "allocator.dra"}),
        (["simulate", "-", "-ojson"], {"django", "rich"}),
        (["node", "a", "-"], {"django"}),
    ],
)
def test_commands_import_only_what_they_use(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "dra_web.cli", *arguments]
    process = subprocess.run(command, input=gpu_cluster("p"), text=True, capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "click" in imported
    assert not imported & unwanted
