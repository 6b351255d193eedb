import random

import pytest

from allocator.model.cluster import Cluster
from allocator.model.nodes import Node
from allocator.scheduling import Options, columns, simulate, verdicts
from tests.allocator.scheduling.shapes import random_node, random_pod
from tests.builders import device, device_class, node, pod, resource_slice

FPGA = "example.com/fpga"


def odd_cluster(chance):
    nodes = [random_node(chance, f"n{number}") for number in range(14)]
    nodes += [node("no-memory", memory=0), node("no-cpu", cpu=0), node("no-pods", pods=0)]
    nodes += [Node(metadata=node("implied").metadata)]
    yield from nodes
    yield from (device_class(extendedResourceName=FPGA), resource_slice("n0", [device("a")]))[: chance.choice([0, 2])]
    yield from (random_pod(chance, f"old{number}", chance.choice(nodes).name) for number in range(15))
    yield from (random_pod(chance, f"new{number}") for number in range(20))
    for number in range(30):
        yield pod(f"own{number}", {"cpu": f"{chance.randrange(5000)}m", "memory": f"{chance.randrange(9000)}Mi"})
    yield pod("vast", {"memory": "7Ei"})


@pytest.mark.parametrize("scoring", ["least-allocated", "most-allocated"])
@pytest.mark.parametrize("seed", range(12))
def test_asking_all_nodes_at_once_gives_the_same_report(seed, scoring, monkeypatch):
    cluster = Cluster(odd_cluster(random.Random(seed)))
    one_by_one = simulate(cluster, Options(scoring=scoring))
    answers, levels = [], columns.Columns.levels
    monkeypatch.setattr(verdicts, "_SURVEY_AFTER", 0)
    monkeypatch.setattr(verdicts, "_SURVEY_ABOVE", 1)
    monkeypatch.setattr(columns.Columns, "levels", lambda *given: answers.append(levels(*given)) or answers[-1])
    assert simulate(cluster, Options(scoring=scoring)) == one_by_one
    assert sum(map(bool, answers)) > 20
