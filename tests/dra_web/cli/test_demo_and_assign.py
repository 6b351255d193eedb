import json
import os
import pty
import subprocess

import pytest
from click.testing import CliRunner

from dra_web.cli import main
from dra_web.demo_files import OBJECTS
from tests.servers import DRA_WEB, wait_for


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def outcome_of_upf(*arguments):
    pods = json.loads(run("simulate", *arguments, "-o", "json").stdout)["pods"]
    return next(pod["outcome"] for pod in pods if pod["name"] == "telco/upf-2")


def test_the_demo_brings_its_node_files():
    assert (outcome_of_upf("--demo"), outcome_of_upf(str(OBJECTS))) == ("rejected", "placed")


def test_a_node_file_of_the_users_wins_over_the_demos(tmp_path):
    settings = tmp_path / "kubelet.yaml"
    settings.write_text((OBJECTS.parent / "machines/dpdk/kubelet.yaml").read_text().replace("single-numa-node", "none"))
    assert outcome_of_upf("--demo", "--node-file", f"dpdk-a={settings}") == "placed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simulate"], "try --demo"),
        (["simulate", "--demo", "--only", "six-gpus"], "but there is research/six-gpus"),
        (["lint", "--demo", "--node-file", "tpu-*=x.xml"], "no node's name matches 'tpu-*'"),
        (["scale-up", str(OBJECTS)], "Missing option '--policy'"),
        (["assign", "--demo", "--node", "dpdk-a", "--pin", "many"], "whole numbers of CPUs"),
        (["assign", "--demo", "--node", "rig-a", "--pin", "2"], "the CPUs of rig-a are not known"),
        (["assign", "--demo", "--node", "dpdk-a", "--pin", "2", "--cpu-options", "fast"], "not one of full-pcpus-only"),
    ],
)
def test_what_is_missing_or_wrong_is_named(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_pattern_gives_node_files_to_every_node_that_matches(start_server):
    arguments = (str(OBJECTS), "--node-file", f"dpdk-*={OBJECTS.parent / 'machines/dpdk'}")
    pods = json.loads(run("simulate", *arguments, "-o", "json").stdout)["pods"]
    nodes = ("dpdk-a", "dpdk-b", "h100-a")
    assert [run("assign", *arguments, "--node", node, "--pin", "2").exit_code for node in nodes] == [0, 0, 2]

    server = start_server(*arguments)
    assert server.api(f"runs/{server.run('local')['id']}/report/").json["pods"] == pods


def test_only_narrows_the_report_and_the_exit_status_but_not_the_run():
    whole = json.loads(run("simulate", "--demo", "-o", "json").stdout)
    result = run("simulate", "--demo", "--only", "research/lora-2", "--only", "training/shards-gang", "-o", "json")
    report, names = json.loads(result.stdout), ("training/shards-gang-0", "training/shards-gang-1", "research/lora-2")
    assert report["pods"] == [pod for pod in whole["pods"] if pod["name"] in names]
    assert ([group["name"] for group in report["groups"]], result.exit_code) == (["training/shards-gang"], 0)


def test_assign_pins_one_pod_for_each_count_and_can_clear_the_options():
    result = run("assign", "--demo", "--node=dpdk-a", "--empty", "--pin=4,3", "--cpu-options=none", "-o", "json")
    own, changed = json.loads(result.stdout)["assignments"]
    assert [pod["code"] for pod in own["pods"]] == ["", "smt_alignment"]
    assert [pod["footprint"]["count"] for pod in changed["pods"]] == [4, 3]
    assert result.exit_code == 0


def test_assign_says_when_kubelet_would_not_start():
    result = run("assign", "--demo", "--node=dpdk-a", "--pin=2", "--reserved-cpus=500")
    assert (result.exit_code, "kubelet would not start" in result.stdout) == (1, True)


def test_slow_reading_shows_on_a_terminal():
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    environment = os.environ | {"TERM": "xterm"}
    with (
        os.fdopen(ours, "rb", buffering=0) as terminal,
        subprocess.Popen([*DRA_WEB, "lint", "-"], stdin=subprocess.PIPE, stderr=theirs, env=environment) as process,
    ):
        wait_for(lambda: b"Reading" in (terminal.read(4096) or b""))
        process.communicate((OBJECTS / "training.yaml").read_bytes())
    os.close(theirs)
    assert process.returncode == 0


def test_help_loads_neither_the_engine_nor_the_server():
    line = [DRA_WEB[0], "-X", "importtime", *DRA_WEB[1:], "--help"]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert [name for name in ("django", "rich", "allocator.readers", "allocator.dra") if f" {name}\n" in imports] == []
