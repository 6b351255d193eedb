import json

import pytest

from dra_web.inventory.importing import import_files

URL = "/clusters/lab/nodes/a/"
NODE = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "labels": {"rack": "r1", "items": "x"}}}
TWO_CORES = b"# CPU,Core,Socket,Node\n0,0,0,0\n1,1,0,0\n2,0,0,0\n3,1,0,0\n"
CONFIG = b"""
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cpuManagerPolicy: static
reservedSystemCPUs: "0"
topologyManagerPolicy: single-numa-node
"""


@pytest.fixture
def add(cluster):
    import_files(cluster, [("node.json", json.dumps(NODE).encode())])
    return lambda *contents: import_files(cluster, [(f"file{n}", data) for n, data in enumerate(contents)], node="a")


def test_a_node_without_files_gives_the_commands_that_supply_them(add, viewer):
    page = viewer.get(URL).text
    assert "lstopo --of xml - &gt; a.xml" in page
    assert "/api/v1/nodes/a/proxy/configz" in page
    assert "rack=r1" in page
    assert "<dra-figure" not in page


def test_node_files_bring_the_map_and_the_settings(add, viewer):
    add(TWO_CORES, CONFIG)
    page = viewer.get(URL).text
    assert 'aria-label="Map of a"' in page
    assert "single-numa-node" in page
    assert "lstopo" not in page


def test_files_that_disagree_are_reported(add, viewer):
    add(TWO_CORES, b"available: 1 nodes (0)\nnode 0 cpus: 0 1 2 3 4 5\nnode 0 size: 1024 MB\n")
    assert "files disagree" in viewer.get(URL).text


def test_only_an_operator_is_offered_changes(add, viewer, operator):
    assert ["Add a node file" in client.get(URL).text for client in (viewer, operator)] == [False, True]


def test_a_cordoned_node_has_nothing_free(cluster, viewer):
    cordoned = NODE | {"spec": {"unschedulable": True}, "status": {"allocatable": {"cpu": "8"}}}
    import_files(cluster, [("node.json", json.dumps(cordoned).encode())])
    assert [(row.free, row.total) for row in viewer.get(URL).context["requests"]] == [(0, 8)]


def test_an_unknown_node_is_not_found(add, viewer):
    assert viewer.get("/clusters/lab/nodes/b/").status_code == 404


def test_a_stranger_is_sent_to_sign_in(add, client):
    assert client.get(URL).status_code == 302
