import pytest

from allocator.model.base import from_plain
from allocator.model.nodes import Namespace, PriorityClass
from tests.allocator.scheduling.shapes import REQUIRED, ZONE, app, nodes_of, run, spread, term
from tests.builders import node, pod


def test_ties_go_to_the_first_name():
    assert run(node("b"), node("a"), node("c"), pod("p"))["p"].node == "a"


@pytest.mark.parametrize(("scoring", "second"), [("least-allocated", "b"), ("most-allocated", "a")])
def test_pods_are_spread_or_packed(scoring, second):
    pods = [pod(name, {"cpu": 8, "memory": "32Gi"}) for name in "pq"]
    assert nodes_of(run(node("a"), node("b"), *pods, scoring=scoring)) == {"p": "a", "q": second}


def test_balance_rewards_the_change_that_a_pod_makes():
    # Both score 45 for room. The pod unbalances a (100 to 85, scoring 67) and evens out b (70 to 85, scoring 82).
    size = {"cpu": 10, "memory": "10Gi"}
    results = run(
        node("a", **size),
        node("b", **size),
        pod("even", {"cpu": 3, "memory": "3Gi"}, nodeName="a"),
        pod("uneven", {"cpu": 0, "memory": "6Gi"}, nodeName="b"),
        pod("p", {"cpu": 4, "memory": "1Gi"}),
    )
    assert results["p"].node == "b"


def test_pods_are_tried_by_priority_then_age_then_file_order():
    def priority_class(name, value, **fields):
        return from_plain({"metadata": {"name": name}, "value": value} | fields, PriorityClass)

    results = run(
        priority_class("high", 100),
        priority_class("usual", 10, globalDefault=True),
        pod("low", priority=5),
        pod("z-listed-first"),
        pod("a-listed-second"),
        pod("newer", metadata={"creationTimestamp": "2026-02-01T00:00:00Z"}),
        pod("older", metadata={"creationTimestamp": "2026-01-01T00:00:00Z"}),
        pod("high", priorityClassName="high"),
        pod("critical", priorityClassName="system-node-critical"),
    )
    assert list(results) == ["critical", "high", "older", "newer", "z-listed-first", "a-listed-second", "low"]


def test_a_gated_pod_waits_and_takes_nothing():
    results = run(node("n", pods=1), pod("gated", schedulingGates=[{"name": "example.com/quota"}]), pod("p"))
    assert (results["gated"].outcome, results["p"].node) == ("waiting", "n")
    assert "example.com/quota" in results["gated"].cause.message


@pytest.mark.parametrize(("cpu", "chosen"), [(2, "b"), (8, "a")])
def test_a_nominated_node_wins_if_it_fits(cpu, chosen):
    nominee = pod("p", {"cpu": cpu}, status={"nominatedNodeName": "b"})
    assert run(node("a"), node("b", cpu=4), nominee)["p"].node == chosen


@pytest.mark.parametrize(("priority", "winner"), [(0, "nominee"), (1, "rival")])
def test_room_is_kept_for_a_nominee_unless_it_is_outranked(priority, winner):
    nominee = pod("nominee", {"cpu": 3}, status={"nominatedNodeName": "n"})
    results = run(node("n", cpu=4), pod("rival", {"cpu": 3}, priority=priority), nominee)
    assert [name for name, result in results.items() if result.node] == [winner]


def test_room_is_no_longer_kept_once_the_nominee_goes_elsewhere():
    nominee = pod("nominee", {"cpu": 3}, status={"nominatedNodeName": "a"}, nodeSelector={"pool": "b"})
    results = run(node("a", cpu=4), node("b", {"pool": "b"}, cpu=4), nominee, pod("later", {"cpu": 3}))
    assert nodes_of(results) == {"nominee": "b", "later": "a"}


def test_a_running_pods_anti_affinity_keeps_others_out_of_its_zone():
    loner = pod("loner", nodeName="a", affinity={"podAntiAffinity": {REQUIRED: [term("web", ZONE)]}})
    cause = run(node("a", {ZONE: "1"}), node("b", {ZONE: "1"}), loner, pod("p", metadata=app("web")))["p"].cause
    assert (cause.code, cause.nodes, cause.holders) == ("pod_anti_affinity", ("a", "b"), ("default/loner",))


def test_the_first_pod_of_a_group_that_wants_its_own_kind_goes_anywhere_and_the_rest_follow():
    pods = [pod(name, metadata=app("db"), affinity={"podAffinity": {REQUIRED: [term("db")]}}) for name in "pqr"]
    results = run(node("a", pods=2), node("b"), *pods)
    assert nodes_of(results) == {"p": "a", "q": "a", "r": None}


def test_affinity_reads_namespace_labels():
    namespace = from_plain({"metadata": {"name": "data", "labels": {"tier": "back"}}}, Namespace)
    near = term("db", namespaceSelector={"matchLabels": {"tier": "back"}})
    database = pod("db", metadata=app("db") | {"namespace": "data"}, nodeName="b")
    assert (
        run(namespace, node("a"), node("b"), database, pod("p", affinity={"podAffinity": {REQUIRED: [near]}}))["p"].node
        == "b"
    )


@pytest.mark.parametrize(("keys", "placed"), [("matchLabelKeys", "new"), ("mismatchLabelKeys", "same")])
def test_label_keys_narrow_a_term_to_the_pods_own_values(keys, placed):
    def versioned(name, version, **spec):
        return pod(name, metadata={"labels": {"app": "web", "version": version}}, **spec)

    apart = {"podAntiAffinity": {REQUIRED: [term("web", **{keys: ["version"]})]}}
    pods = (
        versioned("running", "1", nodeName="n"),
        versioned("new", "2", affinity=apart),
        versioned("same", "1", affinity=apart),
    )
    assert [name for name, result in run(node("n"), *pods).items() if result.node] == [placed]


def test_a_full_zone_stops_the_others_at_max_skew():
    pods = [pod(f"p{number}", metadata=app("web"), topologySpreadConstraints=[spread("web")]) for number in range(4)]
    results = run(node("a", {ZONE: "1"}), node("b", {ZONE: "2"}, pods=1), *pods)
    assert list(nodes_of(results).values()) == ["a", "b", "a", None]
    assert results["p3"].cause.nodes_by_code == {"topology_spread": 1, "insufficient_resource": 1}


@pytest.mark.parametrize(("kind", "second"), [("ReplicaSet", "small"), ("Job", "big")])
def test_replicas_are_spread_by_default(kind, second):
    owned = {"ownerReferences": [{"kind": kind, "name": "web", "controller": True}]}
    pods = [pod(name, {"cpu": 1}, metadata=owned) for name in "pq"]
    assert nodes_of(run(node("big"), node("small", cpu=8), *pods)) == {"p": "big", "q": second}
