"""What pods that have left still do to kubelet's memory manager, as its state file shows it."""

from allocator.cpu.current import current_cpus
from allocator.cpu.demand import pod_demand
from allocator.model.facts import NodeFacts, NodeFile
from allocator.readers.nodes.merge import merge_facts
from tests.allocator.cpu.machines import GIB, STATIC_MEMORY, facts, guaranteed, running, settings
from tests.allocator.readers.machines import memory_state, node_file

WIDE = running("wide", "500m", "20Gi", metadata={"uid": "wide"})
SMALL = running("small", "500m", "2Gi", metadata={"uid": "small"})


def node_with(state, *pods):
    given = NodeFile("test", facts("best-effort", **STATIC_MEMORY))
    return current_cpus(merge_facts([given, node_file(state)]), pods=pods)


def groups_for(node, memory):
    holding, cause = node.judge(pod_demand(guaranteed("new", "500m", memory)))
    return cause.code if cause else holding.memory_groups


def test_a_node_stays_split_off_from_its_group_after_the_pod_that_split_it_has_left():
    intact = node_with(memory_state([15, 5], [[0, 1], [0, 1]], wide=([0, 1], 20)), WIDE)
    split = node_with(memory_state([15, 5], [[0, 1], [1]], wide=([0, 1], 20)), WIDE)
    assert (groups_for(intact, "2Gi"), groups_for(split, "2Gi")) == ((0b11,), (0b10,))


def test_the_split_outlasts_the_release_of_that_pod_but_not_that_of_the_group():
    node = node_with(memory_state([15, 7], [[0, 1], [1]], wide=([0, 1], 20), small=([1], 2)), WIDE, SMALL)
    node.release(SMALL.key)
    assert groups_for(node, "2Gi") == (0b10,)
    node.release(WIDE.key)
    assert node.state == node.kubelet.empty


def test_memory_is_free_where_kubelet_gave_it_back_even_if_no_pod_holds_the_rest():
    node = node_with(memory_state([0, 2], [[0], [1]], small=([0], 2)), SMALL)
    assert dict(node.state.stock)["memory"] == (15 * GIB, 14 * GIB)
    assert node.state.memory_groups == (0b01,)


def test_the_file_gives_the_memory_of_each_numa_node():
    given = NodeFile("test", NodeFacts(kubelet=settings("restricted", **STATIC_MEMORY)))
    node = current_cpus(merge_facts([given, node_file(memory_state([0, 0], [[0], [1]]))]))
    assert groups_for(node, "16Gi") == (0b10,)
