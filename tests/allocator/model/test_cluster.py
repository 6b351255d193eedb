from allocator.model.cluster import Cluster
from allocator.model.meta import Metadata
from allocator.model.nodes import Namespace, Node

A, B, C = (Node(metadata=Metadata(name=name)) for name in "abc")
TEAM = Namespace(metadata=Metadata(name="a"))


def test_a_changed_copy_leaves_the_original_alone_and_shares_its_memo():
    cluster = Cluster([A, TEAM, B])
    copy = cluster.changed(put=[C], remove=[A])
    assert (list(cluster), list(copy)) == ([A, B, TEAM], [B, C, TEAM])
    assert list(copy.nodes) == ["b", "c"]
    assert copy.memo is cluster.memo


def test_positions_run_across_kinds_and_survive_a_change():
    cluster = Cluster([A, TEAM, B]).changed(put=[C, A])
    assert [cluster.position(item) for item in (A, TEAM, B, C)] == [0, 1, 2, 3]
