import json

import pytest

from allocator.model.cpuset import parse_cpuset
from tests import builders as b
from tests.dra_web.cli.running import lines, run
from tests.dra_web.files import manifest


def test_holders_are_listed_under_their_numa_node():
    shown = lines(run("node", "h100-b", "--demo"))
    first, second = shown.index("NUMA node 0 CPUs 0-23,48-71"), shown.index("NUMA node 1 CPUs 24-47,72-95")
    assert first < shown.index("research/llm-1 CPUs 11-20,59-68; rdma2, rdma3, gpu-2, gpu-3") < second
    assert second < shown.index("(free) CPUs 45-47,93-95; rdma7, gpu-7")


@pytest.mark.parametrize("node", ["h100-a", "dpdk-a", "batch-a", "a100-mig-a"])
def test_every_cpu_is_in_exactly_one_row_of_its_numa_node(node):
    numa_nodes = json.loads(run("node", node, "--demo", "-o", "json").stdout)["numaNodes"]
    assert len(numa_nodes) > 1
    for numa in numa_nodes:
        assert sum(parse_cpuset(usage["cpus"]) for usage in numa["usage"]) == parse_cpuset(numa["cpus"])


def test_slices_are_shown_in_the_order_asked_for():
    assert "gpu-0, gpu-1, gpu-2, gpu-3" in lines(run("node", "mixed-a", "--demo"))
    assert "gpu-1, gpu-3, gpu-0, gpu-2" in lines(run("node", "mixed-a", "--demo", "--order", "smallest-fit"))


def test_a_shared_card_is_shown_with_each_share():
    shown = lines(run("node", "a10-shared-a", "--demo"))
    assert {"research/notebook-0 card 0 (8,000 MiB)", "research/notebook-1 card 0 (6,000 MiB)"} <= set(shown)


def test_a_what_if_frees_what_a_pod_held():
    shown = run("node", "h100-b", "--demo", "--remove-pod", "research/llm-1").stdout
    assert ("research/llm-1" in shown, "gpu-2, gpu-3, gpu-4*" in shown) == (False, True)


def test_a_device_plugins_cards_are_counted():
    gpus = {"nvidia.com/gpu": 4}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a"}, "status": {"capacity": gpus}}
    objects = manifest(node, b.pod("p", {"nvidia.com/gpu": 3}, nodeName="a"))
    shown = lines(run("node", "a", "-", stdin=objects))
    assert {"default/p 3 nvidia.com/gpu", "(free) 1 nvidia.com/gpu"} <= set(shown)


def test_long_lists_are_cut_short_unless_all_is_asked_for():
    objects = manifest(b.resource_slice("a", [b.device(f"vf-{number}") for number in range(40)]))
    short, full = (run("node", "a", "-", *more, stdin=objects).stdout for more in ([], ["--all"]))
    assert ("vf-39" in short, "--all lists" in short, "vf-39" in full) == (False, True, True)
