"""What spares a large cluster work or memory gives the same answers as the plain way."""

import random

import pytest
from django.core.cache import cache

from dra_web.inventory import node_groups
from dra_web.inventory.finding import find_cluster
from dra_web.inventory.importing import import_files
from dra_web.inventory.loading import load_namesakes
from dra_web.inventory.node_rows import kept_node_rows, node_ids, node_rows
from dra_web.inventory.uploads import ReadOnce
from tests import builders as b
from tests.dra_web.files import deployment, manifest, put, small_cluster


def test_an_upload_is_let_go_once_it_is_read(cluster):
    content = ReadOnce(manifest(b.node("a")))
    assert import_files(cluster, [("dump", content)]).read == {"Node": 1}
    assert content.getvalue() == b""


def all_node_rows(cluster):
    return kept_node_rows(cluster, node_ids(cluster))


def test_only_the_nodes_that_changed_are_read_again(cluster):
    put(cluster, b.node("a"), b.node("b"), b.node("gone"))
    before = {row.name: row for row in all_node_rows(cluster)}
    put(cluster, b.node("a"), b.node("b", {"rack": "1"}), b.node("new"), replace=True)
    after = {row.name: row for row in all_node_rows(cluster)}
    assert after == {row.name: row for row in node_rows(cluster.nodes)}
    assert after["a"] is before["a"]
    assert {row.name: row for row in all_node_rows(find_cluster("lab@1"))} == before


@pytest.mark.parametrize("seed", range(3))
def test_a_grouping_that_is_renewed_equals_one_made_afresh(cluster, monkeypatch, seed):
    monkeypatch.setattr(node_groups, "_MOST_DEFAULT_GROUPS", 3)
    chance, nodes, labels_chosen = random.Random(seed), {}, set()
    for _ in range(25):
        name = f"n{chance.randrange(6)}"
        levels = chance.sample(["zone", "rack", "topology.kubernetes.io/rack"], chance.randint(0, 2))
        nodes[name] = b.node(name, {level: str(chance.randrange(5)) for level in levels}, cpu=chance.randint(1, 9))
        if len(nodes) > 1 and chance.random() < 0.3:
            del nodes[chance.choice(sorted(nodes))]
        put(cluster, *nodes.values(), replace=True)
        renewed = node_groups.default_grouping(cluster)
        cache.clear()
        assert renewed == node_groups.default_grouping(cluster) == node_groups.grouping_by(cluster, renewed.label)
        assert sum(group.summary.cpu.total for group in renewed.groups.values()) == sum(
            1000 * node.allocatable["cpu"].value for node in nodes.values()
        )
        labels_chosen.add(renewed.label)
    assert len(labels_chosen) > 1


def test_new_nodes_are_held_against_only_the_names_that_they_could_take(cluster):
    put(cluster, *map(b.node, ["big", "big-new-1", "big-new-90", "big-newer", "small-new-2", "other-new-1"]))
    taken = load_namesakes(cluster, ["big", "small"], cluster.revision).nodes
    assert set(taken) == {"big-new-1", "big-new-90", "small-new-2"}


@pytest.mark.parametrize("rows", ["nodes", "pods", "claims", "slices", "classes", "objects"])
def test_the_count_of_a_list_is_its_length(cluster, api, rows):
    put(cluster, *small_cluster(), b.resource_slice("implied", [b.device("gpu-0")]), deployment("web", 3))
    put(cluster, *small_cluster()[:3], deployment("web", 1), replace=True)
    for name in ("lab", "lab@1"):
        for query in ("", "?q=&page=1", "?q=web"):
            answer = api.get(f"/api/v1/clusters/{name}/{rows}/{query}").json()
            assert answer["count"] == len(answer["results"])
