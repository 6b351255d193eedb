import pytest

from allocator.model.errors import InputError
from dra_web.inventory.importing import detach_topology, import_files
from dra_web.inventory.labels import matching_nodes, parse_selector
from dra_web.inventory.loading import load_cluster, load_node
from tests import builders as b
from tests.dra_web.files import kubelet, lscpu, put


@pytest.fixture
def racks(cluster):
    put(cluster, b.node("a", {"rack": "1", "gpu": "true"}), b.node("b", {"rack": "1"}), b.node("c", {"0": "null"}))
    return cluster


def give(cluster, *contents, **target):
    return import_files(cluster, [("node-file", content) for content in contents], **target)


def cpus(cluster, revision=None):
    return {name: len(facts.machine.cpus) for name, facts in load_cluster(cluster, revision).facts.items()}


def test_one_topology_serves_many_nodes_and_those_that_come_later(racks):
    give(racks, lscpu(), selector="rack=1")
    give(racks, lscpu(), node="c")
    put(racks, b.node("d", {"rack": "1"}))
    assert cpus(racks) == dict.fromkeys("abcd", 16)
    assert racks.topologies.count() == 1
    assert len(load_node(racks, "d").facts["d"].machine.cpus) == 16


def test_a_name_beats_a_selector_and_a_newer_file_an_older(racks):
    give(racks, lscpu(4), node="a")
    give(racks, lscpu(8), selector="rack=1")
    give(racks, lscpu(16), selector="rack == 1")
    assert (cpus(racks, 3), cpus(racks)) == ({"a": 8, "b": 16}, {"a": 8, "b": 32})
    detach_topology(racks, racks.topologies.first())
    assert cpus(racks) == {"a": 32, "b": 32}


def test_files_of_different_formats_add_up_and_outlast_a_snapshot(racks):
    give(racks, lscpu(), node="a")
    give(racks, kubelet(), node="a")
    put(racks, b.node("a"), replace=True)
    facts = load_cluster(racks).facts["a"]
    assert (len(facts.machine.cpus), facts.kubelet.cpu_manager_policy) == (16, "static")


def test_replacing_a_nodes_files_leaves_the_objects(racks):
    give(racks, lscpu(), kubelet(), node="a")
    give(racks, lscpu(4), node="a", replace=True)
    assert load_cluster(racks).facts["a"].kubelet is None
    assert racks.nodes.count() == 3


def test_a_node_file_implies_its_node_only_until_real_nodes_come(cluster):
    give(cluster, lscpu(), node="bench")
    assert [node.name for node in cluster.nodes.all()] == ["bench"]
    put(cluster, b.node("a"))
    assert [node.name for node in cluster.nodes.all()] == ["a"]


@pytest.mark.parametrize(
    ("contents", "target", "reason"),
    [
        ([lscpu()], {}, "say which nodes"),
        ([lscpu()], {"node": "typo"}, "no node called 'typo'"),
        ([lscpu()], {"node": "a", "selector": "rack=1"}, "not both"),
        ([lscpu()], {"selector": "rack=1=2"}, "selector"),
        ([kubelet(reservedSystemCPUs="")], {"node": "a"}, "(?i)reserv"),
        ([kubelet(cpuManagerPolicyOptions={"no-such": "true"})], {"selector": "rack=9"}, "no-such"),
        ([lscpu(), kubelet(reservedSystemCPUs="99")], {"selector": "rack=1"}, "99"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_that_cannot_be_right_are_refused(racks, contents, target, reason):
    with pytest.raises(InputError, match=reason):
        give(racks, *contents, **target)
    assert not racks.topologies.exists()


def test_a_selector_that_matches_nothing_is_a_warning(racks):
    assert give(racks, lscpu(), selector="rack=9").warnings == ["node-file: no node matches rack=9 yet"]


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("rack=1", "ab"),
        ("rack!=1", "c"),
        ("gpu=true", "a"),
        ("gpu", "a"),
        ("!gpu", "bc"),
        ("rack in (1, 2),gpu notin (true)", "b"),
        ("kubernetes.io/hostname==c", "c"),
        ("0=null", "c"),
    ],
)
def test_the_database_and_the_engine_read_a_selector_alike(racks, selector, names):
    nodes = racks.nodes.all()
    assert "".join(node.name for node in matching_nodes(nodes, selector)) == names
    assert "".join(node.name for node in nodes if parse_selector(selector).matches(node.labels)) == names
