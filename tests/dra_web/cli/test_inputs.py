import json
import shlex
import subprocess
import sys

import pytest

from dra_web.demo_files import OBJECTS
from tests.builders import pod
from tests.dra_web.cli.running import run
from tests.dra_web.files import manifest
from tests.servers import DRA_WEB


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
        (["lint", ""], "FILE is empty"),
        (["serve", ""], "FILE is empty"),
        (["assign", "--demo", "--node", "dpdk-a", "--pin", "2", "--reserved-cpus", "x"], "Error: --reserved-cpus: "),
        (["lint", "-"], "standard input: the file is empty"),
        (["find", "h100-b", "gpu", "3", "--demo"], "WORDS comes first, in quotes"),
        (["node", str(OBJECTS), "h100-b"], "NAME comes first"),
        (["node", "h100b", "--demo"], "h100-b"),
        (["node", "h100-b", "--demo", "--order", "attribute:nosuch"], "nosuch"),
        (["compare", "--demo", "--order", "tidy"], "tidy"),
        (["assign", "--demo", "--pin", "2"], "dpdk-a, dpdk-b"),
        (["assign", "--demo", "--node", "dpdka", "--pin", "2"], "dpdk-a"),
        (["assign", "--demo", "--node", "dpdk-a", "--pin", "telco/upf2"], "telco/upf-2"),
        (["simulate", "--demo", "--only", "six-gpus"], "but there is research/six-gpus"),
        (["lint", "--demo", "--node-file", "tpu-*=x.xml"], "no node's name matches 'tpu-*'"),
        (["scale-up", str(OBJECTS)], "nodeGroups:"),
        (["assign", "--demo", "--node", "dpdk-a", "--pin", "many"], "whole numbers of CPUs"),
        (["assign", "--demo", "--node", "rig-a", "--pin", "2"], "the CPUs of rig-a are not known"),
        (["assign", "--demo", "--node", "dpdk-a", "--pin", "2", "--cpu-options", "fast"], "not one of 'full-pcpus"),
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


def test_a_manifest_without_a_cluster_says_what_is_missing():
    assert "Give a dump of the cluster" in run("simulate", "-", stdin=manifest(pod("p"))).stderr


@pytest.mark.parametrize(
    ("redirection", "message"),
    [
        ("- <&-", "standard input: it is closed"),
        pytest.param(
            "--demo >/dev/full", "no space", marks=pytest.mark.skipif(sys.platform != "linux", reason="Linux")
        ),
    ],
)
def test_a_stream_that_cannot_be_used_is_not_taken_for_a_verdict(redirection, message):
    done = subprocess.run(f"{shlex.join(DRA_WEB)} lint {redirection}", shell=True, capture_output=True, text=True)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)
