import pytest

from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.nodes import ResourceQuota
from allocator.scheduling import simulate
from tests.allocator.scheduling.shapes import REQUIRED, run, term
from tests.answers import codes
from tests.builders import node, pod

CREATED = {"creationTimestamp": "2026-01-01T00:00:00Z"}
BY_NAMESPACE = {"podAntiAffinity": {REQUIRED: [term("db", namespaceSelector={"matchLabels": {"tier": "back"}})]}}


def codes_for(*objects):
    return codes(run(*objects)["p"])


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, []),
        ({"volumes": [{"name": "scratch", "emptyDir": {}}]}, []),
        ({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}, ["volumes_not_modelled"]),
        ({"schedulerName": "volcano"}, ["other_scheduler"]),
        ({"runtimeClassName": "kata"}, ["runtime_class_not_modelled"]),
        ({"runtimeClassName": "kata", "metadata": CREATED}, []),
        ({"priorityClassName": "unknown"}, ["priority_class_missing"]),
        ({"priorityClassName": "unknown", "priority": 7}, []),
        ({"affinity": BY_NAMESPACE}, ["namespaces_missing"]),
    ],
)
def test_what_is_not_modelled_is_named(fields, expected):
    assert codes_for(node("n"), pod("p", **fields)) == expected


def test_a_quota_is_named_for_pods_not_yet_created():
    quota = from_plain({"metadata": {"name": "team"}}, ResourceQuota)
    assert codes_for(node("n"), quota, pod("p")) == ["quota_not_modelled"]


@pytest.mark.parametrize(
    ("cpu", "fields", "expected"),
    [
        (4, {"priority": 1}, ["preemption_possible"]),
        (4, {"priority": 0}, []),
        (4, {"priority": 1, "preemptionPolicy": "Never"}, []),
        (5, {"priority": 1}, []),
    ],
)
def test_preemption_is_mentioned_only_where_it_could_help(cpu, fields, expected):
    assert (
        codes_for(node("n", cpu=4), pod("running", {"cpu": 4}, nodeName="n"), pod("p", {"cpu": cpu}, **fields))
        == expected
    )


def test_a_terminating_pod_in_the_way_is_mentioned():
    leaving = pod("leaving", nodeName="n", metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"})
    assert codes_for(node("n", pods=1), leaving, pod("p")) == ["holders_terminating"]


@pytest.mark.parametrize(("size", "expected"), [(100, []), (101, ["nodes_sampled"])])
def test_the_report_says_when_kube_scheduler_would_sample_nodes(size, expected):
    report = simulate(Cluster([*(node(f"n{number}") for number in range(size)), pod("p")]))
    assert [notice.code for notice in report.warnings] == expected
