import json

from tests.dra_web.cli.running import lines, run

DPDK = ("assign", "--demo", "--node=dpdk-a")


def assignments(*arguments):
    return json.loads(run(*arguments, "-o", "json").stdout)["assignments"]


def test_one_pod_is_pinned_for_each_count_and_the_options_can_be_cleared():
    own, changed = assignments(*DPDK, "--empty", "--pin=4,3", "--cpu-options=none")
    assert [pod["code"] for pod in own["pods"]] == ["", "smt_alignment"]
    assert [pod["footprint"]["count"] for pod in changed["pods"]] == [4, 3]


def test_it_says_when_kubelet_would_not_start():
    result = run(*DPDK, "--pin=2", "--reserved-cpus=500")
    assert (result.exit_code, "kubelet would not start" in result.stdout) == (1, True)


def test_repeated_settings_are_tried_in_every_combination():
    policies = ("--topology-policy=none", "--topology-policy=restricted")
    _, *tried = assignments(*DPDK, "--pin=3", *policies, "--cpu-options=none", "--cpu-options=full-pcpus-only")
    assert [(each["choice"]["topologyPolicy"], each["outcome"]) for each in tried] == [
        ("none", "placed"),
        ("restricted", "placed"),
        ("none", "rejected"),
        ("restricted", "rejected"),
    ]


def test_compare_has_a_row_for_each_single_change_and_explains_the_refusals():
    result = run(*DPDK, "--pin=3", "--compare")
    shown = lines(result)
    assert {"0 of 1 - - - none: the node's own", "1 of 1 1 1 1 no full-pcpus-only"} <= set(shown)
    assert "invalid - - - align-by-socket" in shown
    assert ("SMTAlignmentError" in result.stdout, result.exit_code) == (True, 0)


def test_compare_exits_with_1_if_no_change_helps():
    assert run(*DPDK, "--pin=200", "--compare").exit_code == 1


def test_a_topology_file_alone_will_do(tmp_path):
    (path := tmp_path / "lscpu.txt").write_text(
        "# CPU,Core,Socket,Node\n" + "".join(f"{n},{n},0,0\n" for n in range(4))
    )
    [own] = assignments("assign", "--node-file", f"mine={path}", "--pin", "2")
    assert own["footprint"]["cpus"] == "1-2"
