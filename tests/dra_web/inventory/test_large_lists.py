"""What spares a large cluster work or memory gives the same answers as the plain way."""

import pytest

from dra_web.inventory.finding import find_cluster
from dra_web.inventory.importing import import_files
from dra_web.inventory.node_rows import all_node_rows, node_rows
from dra_web.inventory.uploads import ReadOnce
from tests import builders as b
from tests.dra_web.files import deployment, manifest, put, small_cluster


def test_an_upload_is_let_go_once_it_is_read(cluster):
    content = ReadOnce(manifest(b.node("a")))
    assert import_files(cluster, [("dump", content)]).read == {"Node": 1}
    assert content.getvalue() == b""


def test_only_the_nodes_that_changed_are_read_again(cluster):
    put(cluster, b.node("a"), b.node("b"), b.node("gone"))
    before = {row.name: row for row in all_node_rows(cluster)}
    put(cluster, b.node("a"), b.node("b", {"rack": "1"}), b.node("new"), replace=True)
    after = {row.name: row for row in all_node_rows(cluster)}
    assert after == {row.name: row for row in node_rows(cluster.nodes)}
    assert after["a"] is before["a"]
    assert {row.name: row for row in all_node_rows(find_cluster("lab@1"))} == before


@pytest.mark.parametrize("rows", ["nodes", "pods", "claims", "slices", "classes", "objects"])
def test_the_count_of_a_list_is_its_length(cluster, api, rows):
    put(cluster, *small_cluster(), b.resource_slice("implied", [b.device("gpu-0")]), deployment("web", 3))
    put(cluster, *small_cluster()[:3], deployment("web", 1), replace=True)
    for name in ("lab", "lab@1"):
        for query in ("", "?q=&page=1", "?q=web"):
            answer = api.get(f"/api/v1/clusters/{name}/{rows}/{query}").json()
            assert answer["count"] == len(answer["results"])
