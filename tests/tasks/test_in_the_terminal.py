"""A user's five tasks, on the demo."""

import json
import subprocess
import sys
from pathlib import Path

import yaml
from click.testing import CliRunner

from dra_web.cli import main
from dra_web.demo_files import POLICY

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def ask(*arguments, status, stdin=None):
    result = CliRunner().invoke(main, [*map(str, arguments), "-o", "json"], input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def read(*arguments, status, stdin=None):
    """What a person sees, without the padding of columns."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.stdout.split())


def named(items, name):
    return next(item for item in items if item["name"] == name)


def test_find_out_why_a_pod_is_pending_and_fix_it():
    name = "research/six-gpus"
    told = read("simulate", "--demo", "--only", name, status=1)
    assert "Release research/vision-0 and research/vision-1" in told
    assert "To try a fix, add --remove-pod" in told
    removed = ("--remove-pod", "research/vision-0", "--remove-pod", "research/vision-1")
    assert f"{name} h100-a" in read("simulate", "--demo", "--only", name, *removed, status=0)

    pod = named(ask("simulate", "--demo", status=1)["pods"], name)
    assert "h100-a has 8 matching, but only 4 are free" in pod["cause"]["message"]
    fewer, release = pod["fixes"]
    for what_if in (
        {"edits": [{"pod": name, "edit": fewer["edit"]}]},
        {"releases": [{"pod": name, "release": release["release"]}]},
    ):
        report = ask("simulate", "--demo", "--what-if", "-", stdin=json.dumps(what_if), status=1)
        assert named(report["pods"], name)["node"] == "h100-a"


def test_see_that_a_64_gpu_job_fits_in_no_rack_and_what_to_add(tmp_path):
    job = EXAMPLES / "training-job.yaml"
    group = named(ask("simulate", "--demo", job, status=1)["groups"], "research/pretrain")
    assert {domain["fits"] for domain in group["domains"]} == {0}

    told = read("scale-up", "--demo", job, "--only", "research/pretrain", status=1)
    assert ("h100-cards allows 32 cards" in told, "would admit it" in told) == (True, True)

    policy = yaml.safe_load(POLICY.read_text())
    named(policy["limits"], "h100-cards")["max"], named(policy["nodeGroups"], "h100")["max"] = 160, 20
    (raised := tmp_path / "policy.json").write_text(json.dumps(policy))
    plan = ask("scale-up", "--demo", job, "--policy", raised, "--only", "research/pretrain", status=0)
    assert named(plan["limits"], "h100-cards")["after"] == 16 + 8 * plan["add"]["h100"] <= 160

    report = ask("simulate", "--demo", job, "--add-nodes", f"h100-a={plan['add']['h100']}", status=1)
    group = named(report["groups"], "research/pretrain")
    assert (group["domain"], len(group["nodes"])) == ("rack-1", 8)


def test_choose_kubelet_options_for_a_dpdk_node():
    node = ("assign", "--demo", "--node", "dpdk-a")
    compared = read(*node, "--pin", "8", "--compare", status=0)
    assert "1 of 1 1 2 0 none: the node's own" in compared
    assert "1 of 1 1 1 0 prefer-align-cpus-by-uncorecache" in compared

    own, relaxed = ask(*node, "--pin", "telco/upf-2", "--topology-policy", "best-effort", status=0)["assignments"]
    assert (own["pods"][0]["code"], relaxed["footprint"]["numaNodes"]) == ("topology_affinity", [0, 1])

    report = ask("simulate", "--demo", "--kubelet", "dpdk-a:topologyManagerPolicy=best-effort", status=1)
    assert named(report["pods"], "telco/upf-2")["cpus"] == relaxed["pods"][0]["cpus"]


def test_lint_reorder_and_export_512_devices():
    published = subprocess.check_output([sys.executable, EXAMPLES / "publish_devices.py"])
    assert [finding["code"] for finding in ask("lint", "-", stdin=published, status=1)["findings"]] == [
        "limit_exceeded"
    ]

    exported = ask("order", "-", "--by", "attribute:numaNode,bandwidth", stdin=published, status=0)
    assert ask("lint", "--strict", "-", stdin=json.dumps(exported), status=0)["findings"] == []
    slices = sorted(exported["items"], key=lambda item: item["metadata"]["name"])
    devices = [device for item in slices for device in item["spec"]["devices"]]
    keys = [(d["attributes"]["numaNode"]["int"], int(d["capacity"]["bandwidth"]["value"][:-1])) for d in devices]
    assert (len({device["name"] for device in devices}), keys) == (512, sorted(keys))


def test_find_who_holds_gpu_3_on_a_node():
    [device] = ask("find", "GPU 3 on h100-b", "--demo", status=0)["devices"]
    assert (device["name"], [holder["pod"] for holder in device["holders"]]) == ("gpu-3", ["research/llm-1"])
    assert "research/llm-1 CPUs 11-20,59-68; rdma2, rdma3, gpu-2, gpu-3" in read("node", "h100-b", "--demo", status=0)
