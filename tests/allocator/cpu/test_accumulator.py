import pytest
from msgspec.structs import replace

from allocator.cpu.accumulator import CpuOptions, KubeletHangsError, take_cpus
from allocator.cpu.layout import layout_of
from allocator.cpu.trace import Quirk, Trace, story
from allocator.model.bitset import from_members
from allocator.model.cpuset import format_cpuset, parse_cpuset
from tests.allocator.cpu.machines import machine

ACROSS_NUMA = "distribute-cpus-across-numa"


def take(cpus, count, *options, busy=""):
    layout, trace = layout_of(cpus), Trace()
    taken = take_cpus(layout, layout.cpus & ~parse_cpuset(busy), count, CpuOptions.named(options), trace)
    return None if taken is None else format_cpuset(taken), trace


def test_it_takes_whole_nodes_then_cores_then_threads_and_tells_each_step():
    cpus, trace = take(machine().cpus, 13, busy="0")
    assert cpus == "1-5,8-15"
    assert story(trace.steps) == "whole NUMA node 1, then cores 2 and 4, then CPU 1"
    assert not trace.quirks


def test_sockets_come_first_where_they_hold_several_numa_nodes():
    _, trace = take(machine(4, sockets=2).cpus, 24, busy="0")
    assert story(trace.steps) == "whole socket 1, then whole NUMA node 1"


def test_huge_socket_ids_are_named_one_by_one():
    cpus = tuple(replace(cpu, socket=131072 + cpu.socket, numa=0) for cpu in machine(4).cpus)
    assert story(take(cpus, 24)[1].steps) == "whole sockets 131072 and 131073 and 131074"


def test_too_few_free_cpus_fail_and_a_count_of_zero_takes_nothing():
    assert take(machine().cpus, 16, busy="0")[0] is None
    assert take(machine().cpus, 0)[0] == ""


def test_the_uncore_option_skips_a_cache_that_would_split_the_request():
    cpus = machine(1, 8, cores_per_l3=4).cpus
    assert take(cpus, 6, busy="0-3")[0] == "4-9"
    assert take(cpus, 6, "prefer-align-cpus-by-uncorecache", busy="0-3")[0] == "8-13"


def test_distribution_splits_evenly_and_says_so():
    cpus, trace = take(machine().cpus, 10, ACROSS_NUMA)
    assert cpus == "0-4,8-12"
    assert trace.steps[0].why.startswith("NUMA node 0 gives 5 CPUs as its even share.")


def test_a_core_with_an_offline_sibling_makes_kubelet_take_a_busy_cpu():
    cpus, trace = take(machine(1).cpus[:-1], 2, busy="0")
    assert (cpus, trace.quirks) == ("0-1", {Quirk.BUSY_SIBLING})


def test_distribution_uses_the_combination_that_overwrote_its_best():
    cpus, trace = take(machine(6).cpus, 28, ACROSS_NUMA)
    assert format_cpuset(layout_of(machine(6).cpus).nodes_of(parse_cpuset(cpus))) == "0-2,5"
    assert trace.quirks == {Quirk.COMBINATION_OVERWRITE}


def test_the_request_on_which_kubelet_hangs_is_reported():
    with pytest.raises(KubeletHangsError):
        take(machine(4, 10).cpus, 70, ACROSS_NUMA, "full-pcpus-only", busy="0,20,40,60")


def test_distribution_over_sixty_four_nodes_is_exact_in_size():
    busy = format_cpuset(from_members(node * 16 + cpu for node in range(8) for cpu in range(node % 3)))
    cpus, _ = take(machine(64, 8, sockets=8).cpus, 391, ACROSS_NUMA, busy=busy)
    assert parse_cpuset(cpus).bit_count() == 391
    assert not parse_cpuset(cpus) & parse_cpuset(busy)
