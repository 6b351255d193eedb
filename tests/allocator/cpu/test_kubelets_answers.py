"""Generated inputs, with the answers that the code of kubelet 1.36.2 gave."""

from pathlib import Path

from msgspec.structs import replace

from allocator.cpu.causes import kubelet_reason
from allocator.cpu.current import current_cpus
from allocator.cpu.demand import pod_demand
from allocator.model.base import from_plain
from allocator.model.bitset import members
from allocator.model.facts import PluginDevice
from allocator.model.pods import Pod
from tests.allocator.cpu.machines import GIB
from tests.answers import recorded_cases
from tests.conformance import adapter
from tests.conformance.machines import facts_of


def cases(name):
    return recorded_cases(Path(__file__).parent / "cases" / f"{name}.jsonl.gz")


def test_the_accumulator_picks_what_kubelet_picked():
    for case in cases("assign"):
        assert adapter.assign(case) == case["expect"], case["id"]


def test_pods_are_admitted_as_kubelet_admitted_them():
    for case in cases("admit"):
        assert adapter.admit(case) == [step["expect"] for step in case["steps"] if "add" in step], case["id"]


def with_memory_and_devices(case):
    """Each NUMA node has 16Gi, of which 4Gi are huge pages. The device plugins prefer their lowest devices."""
    facts = facts_of(case)
    nodes = (
        replace(node, memory_bytes=16 * GIB, hugepages={"hugepages-1Gi": 4 * GIB}) for node in facts.machine.numa_nodes
    )
    devices = (
        PluginDevice(resource, str(number), (numa,))
        for resource, homes in case["devices"].items()
        for number, numa in enumerate(homes)
    )
    return replace(facts, machine=replace(facts.machine, numa_nodes=tuple(nodes)), plugin_devices=tuple(devices))


def test_cpus_memory_and_devices_are_aligned_as_kubelet_aligned_them():
    for case in cases("aligned"):
        node, answers = current_cpus(with_memory_and_devices(case)), []
        for step in case["steps"]:
            if "remove" in step:
                node.release(f"default/{step['remove']}")
                continue
            pod = from_plain(step["add"], Pod)
            holding, cause = node.admit(pod.key, pod_demand(pod))
            groups = [list(members(group)) for group in holding.memory_groups]
            answers.append(kubelet_reason(cause) if cause else [node.cpusets(holding), groups])
        assert answers == case["expect"], case["id"]
