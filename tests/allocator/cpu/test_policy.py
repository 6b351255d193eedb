import pytest
from msgspec.structs import replace

from allocator.cpu import check_settings
from allocator.cpu.current import current_cpus
from allocator.model.errors import InputError
from tests.allocator.cpu.machines import STATIC_MEMORY, facts, machine, settings

BY_COUNT = {"reservedSystemCPUs": ""}


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (settings(cpuManagerPolicy="Static"), "cpuManagerPolicy: kubelet refuses to start: 'Static' is not one of"),
        (settings("strict"), "'strict' is not one of none, best-effort"),
        (settings("none", "full-pcpus-only", cpuManagerPolicy="none"), "none takes no options"),
        (settings("none", "fast"), "'fast' is not one of full-pcpus-only"),
        (settings(cpuManagerPolicyOptions={"full-pcpus-only": "yes"}), "must be true or false, not 'yes'"),
        (settings("none", "full-pcpus-only", "distribute-cpus-across-cores"), "cannot be used together"),
        (settings("none", "prefer-align-cpus-by-uncorecache", "distribute-cpus-across-numa"), "used together"),
        (settings("single-numa-node", "align-by-socket"), "cannot be used with the topology policy"),
        (settings("none", "align-by-socket", featureGates={"CPUManagerPolicyAlphaOptions": False}), "which is off"),
        (settings(**BY_COUNT), "needs reserved CPUs"),
        (settings(**BY_COUNT, kubeReserved={"cpu": "many"}), "kubeReserved.cpu: .* not a quantity"),
        (settings(**BY_COUNT, kubeReserved={"cpu": "17"}), "cannot reserve 17 of the machine's 16"),
        (settings(reservedSystemCPUs="0,16-17"), "no online CPU 16-17"),
        (settings(reservedSystemCPUs="3-1"), "runs backwards"),
        (settings("restricted", topologyManagerPolicyOptions={"max-allowable-numa-nodes": "4"}), "at least 8"),
        (settings(memoryManagerPolicy="Static"), "needs reservedMemory"),
        (settings(**STATIC_MEMORY, kubeReserved={"memory": "1Gi"}), "adds up to 1Gi, but .* add up to 2Gi"),
        (settings(**STATIC_MEMORY | {"reservedMemory": [{"numaNode": 2}]}), "no NUMA node 2"),
    ],
)
def test_settings_are_refused_with_kubelets_reason(given, reason):
    with pytest.raises(InputError, match=reason):
        check_settings(given, machine())


def test_some_refusals_need_the_machine():
    assert check_settings(settings("restricted")) == ()
    with pytest.raises(InputError, match="9 NUMA nodes, more than the 8"):
        check_settings(settings("restricted"), machine(9))
    one_node = replace(machine(), cpus=tuple(replace(cpu, numa=0) for cpu in machine().cpus))
    with pytest.raises(InputError, match="more sockets than NUMA nodes"):
        check_settings(settings("none", "align-by-socket"), one_node)


def test_what_a_flag_or_a_fuller_file_could_put_right_is_only_a_warning():
    given = settings("restricted", "align-by-socket", topologyManagerPolicyOptions={"prefer-closest-numa-nodes": "1"})
    codes = [notice.code for notice in check_settings(given, machine())]
    assert codes == ["kubelet_gate_not_set", "numa_distances_unknown"]


def test_a_reserved_amount_is_rounded_up_and_picked_by_the_accumulator():
    node = current_cpus(facts(**BY_COUNT, kubeReserved={"cpu": "1500m"}, systemReserved={"cpu": "1"}))
    assert (node.pinning().reserved, node.pinning().free) == ("0-2", "3-15")
