from allocator.model.cluster import Cluster
from allocator.scheduling import pending_pods
from tests.builders import claim, pod


def turns(cluster):
    return [each.name for each in pending_pods(cluster)]


def test_a_claim_that_no_pod_uses_takes_its_turn_in_file_order():
    cluster = Cluster([claim("first"), pod("second"), claim("third"), pod("fourth"), pod("urgent", priority=1)])
    assert turns(cluster) == ["urgent", "first", "second", "third", "fourth"]


def test_it_keeps_that_turn_once_its_pod_is_put_into_the_cluster():
    cluster = Cluster([claim("first"), pod("second"), claim("third"), pod("fourth")])
    assert turns(cluster.changed(put=pending_pods(cluster))) == ["first", "second", "third", "fourth"]
