import pytest

from allocator.model.meta import Metadata
from allocator.model.nodes import Node
from allocator.scheduling import pod_requests
from tests.allocator.scheduling.shapes import nodes_of, run
from tests.builders import node, pod


def container(cpu=None, **fields):
    return {"name": "c", "resources": {"requests": {"cpu": cpu} if cpu else {}}} | fields


def sidecar(cpu=None, **fields):
    return container(cpu, restartPolicy="Always", **fields)


@pytest.mark.parametrize(
    ("spec", "millis"),
    [
        ({"containers": [container(1), container("500m")]}, 1500),
        ({"containers": [{"name": "c", "resources": {"limits": {"cpu": 2}}}]}, 2000),
        ({"containers": [container(1)], "initContainers": [container(3), container(2)]}, 3000),
        ({"containers": [container(1)], "initContainers": [sidecar(2)]}, 3000),
        ({"containers": [container(1)], "initContainers": [sidecar(2), container(3)]}, 5000),
        ({"containers": [container(1)], "initContainers": [container(4), sidecar(2)]}, 4000),
        ({"containers": [container(1)], "initContainers": [container(3)], "overhead": {"cpu": "250m"}}, 3250),
        ({"containers": [container(1)], "resources": {"requests": {"cpu": 4}}, "overhead": {"cpu": 1}}, 5000),
        ({"containers": [container()], "resources": {"limits": {"cpu": 4}}}, 4000),
        ({"containers": [container(1)], "resources": {"limits": {"cpu": 4}}}, 1000),
    ],
)
def test_a_pod_requests_its_peak(spec, millis):
    assert pod_requests(pod("p", **spec)) == {"cpu": millis}


@pytest.mark.parametrize(
    ("allocatable", "requests", "message"),
    [
        ({"cpu": 4}, {"cpu": "2500m"}, "Wants 2500m cpu. n has 1500m free."),
        ({"memory": "4Gi"}, {"memory": "3Gi"}, "Wants 3Gi memory. n has 1Gi free."),
        ({"hugepages-1Gi": "2Gi"}, {"hugepages-1Gi": "2Gi"}, "Wants 2Gi hugepages-1Gi. n has 0 free."),
        ({"ephemeral-storage": "3Gi"}, {"ephemeral-storage": "2Gi"}, "Wants 2Gi ephemeral-storage. n has 1Gi free."),
        ({"example.com/fpga": 1}, {"example.com/fpga": 1}, "Wants 1 example.com/fpga. n has 0 free."),
        ({"pods": 1}, {}, "n already runs as many pods as it allows."),
    ],
)
def test_the_second_pod_is_told_what_ran_out_and_who_has_it(allocatable, requests, message):
    results = run(node("n", **allocatable), pod("first", requests), pod("second", requests))
    assert nodes_of(results) == {"first": "n", "second": None}
    assert (results["second"].cause.message, results["second"].cause.holders) == (message, ("default/first",))


def test_a_node_that_states_no_capacity_limits_nothing():
    assert run(Node(metadata=Metadata(name="n")), pod("p", {"cpu": 999, "example.com/fpga": 1}))["p"].node == "n"


def test_finished_pods_hold_nothing():
    done = pod("done", {"cpu": 4}, nodeName="n", status={"phase": "Succeeded"})
    assert run(node("n", cpu=4), done, pod("p", {"cpu": 4}))["p"].node == "n"


def test_an_overcommitted_resource_stops_only_the_pods_that_request_it():
    assert run(node("n", cpu=4), pod("big", {"cpu": 8}, nodeName="n"), pod("p", {"cpu": 0}))["p"].node == "n"


@pytest.mark.parametrize(
    ("taken", "wanted", "fits"),
    [
        ({}, {}, False),
        ({}, {"hostPort": 81}, True),
        ({}, {"protocol": "UDP"}, True),
        ({}, {"hostIP": "10.0.0.1"}, False),
        ({"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.1"}, False),
        ({"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.2"}, True),
    ],
)
def test_host_ports_clash_on_number_protocol_and_address(taken, wanted, fits):
    running = pod("running", nodeName="n", containers=[container(ports=[{"hostPort": 80} | taken])])
    results = run(node("n"), running, pod("p", containers=[container(ports=[{"hostPort": 80} | wanted])]))
    assert (results["p"].outcome == "placed") == fits


def test_host_network_and_sidecar_ports_count_but_those_of_finished_init_containers_do_not():
    ports = [{"containerPort": 80, "hostPort": 80}]
    results = run(
        node("n"),
        pod("network", hostNetwork=True, containers=[container(ports=[{"containerPort": 80}])]),
        pod("init", initContainers=[container(ports=ports)]),
        pod("sidecar", initContainers=[sidecar(ports=ports)]),
    )
    assert nodes_of(results) == {"network": "n", "init": "n", "sidecar": None}
    assert results["sidecar"].cause.message == "Wants host port 80/TCP, which is taken on n."


def test_nodes_that_are_about_as_short_form_one_group_told_in_exact_numbers():
    free = {"a": 3000, "b": 6010, "c": 6020}
    used = [pod(name, {"cpu": f"{8000 - millis}m"}, nodeName=name) for name, millis in free.items()]
    cause = run(*(node(name, cpu=8) for name in free), *used, pod("p", {"cpu": 8}))["p"].cause
    assert (cause.nodes, cause.message) == (("b", "c"), "Wants 8 cpu. b has 6010m free. a has 3 free.")


def test_nobody_is_in_the_way_on_a_node_that_is_too_small():
    cause = run(node("n", cpu=4), pod("running", {"cpu": 1}, nodeName="n"), pod("p", {"cpu": 5}))["p"].cause
    assert (cause.message, cause.holders) == ("Wants 5 cpu. n has 4 in all.", ())
