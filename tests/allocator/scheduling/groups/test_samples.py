from pathlib import Path

import pytest

from allocator.analysis.fixes import simulate
from allocator.model.base import from_json, to_json
from allocator.model.report import Report
from allocator.readers import KINDS, ObjectDecoder, load
from allocator.scheduling import Options
from tests.allocator.scheduling.groups.racks import fates
from tests.answers import codes
from tests.builders import device, device_class, resource_slice

SAMPLES = Path(__file__).parent / "samples"
GANGS = ["coscheduling", "kueue-tas", "v1.35-gang", "v1.36-gang-rack", "v1.37-gang-rack", "volcano"]


def sample(name, without=()):
    cluster = load([str(SAMPLES / "nodes.yaml"), str(SAMPLES / f"{name}.yaml")], [])
    return cluster.changed(remove=[cluster.nodes[each] for each in without])


@pytest.mark.parametrize("name", GANGS)
def test_a_gang_of_two_runs_or_else_neither_pod_does(name):
    assert fates(simulate(sample(name))) == ["node-1", "node-2"]
    assert fates(simulate(sample(name, ["node-2", "node-3", "node-4"]))) == ["no_domain_fits"] * 2


@pytest.mark.parametrize("name", GANGS)
def test_only_a_gang_with_a_topology_minds_the_rack(name):
    expected = ["no_domain_fits"] * 2 if "rack" in name or "tas" in name else ["node-1", "node-3"]
    assert fates(simulate(sample(name, ["node-2"]))) == expected


def test_volcano_without_its_hypernodes_says_so():
    assert "topology_missing" in codes(simulate(sample("volcano")).groups[0])


def test_a_basic_group_with_a_gated_member_picks_a_rack_that_is_too_small():
    report = simulate(sample("v1.36-basic-gated"))
    assert fates(report) == ["node-3", "scheduling_gated"]
    assert [(each.domain, each.placed) for each in report.groups[0].arrivals] == [("rack-a", 2), ("rack-b", 1)]
    lifted = simulate(sample("v1.36-basic-gated"), Options(arrival="one-by-one", scheduling_gates="none"))
    assert fates(lifted) == ["node-3", "no_domain_fits"]


def test_a_group_claim_fits_nowhere_until_a_slice_offers_the_one_device():
    cluster = sample("v1.36-group-claim")
    report = simulate(cluster)
    assert fates(report) == ["no_domain_fits"] * 2
    assert report.pods[0].cause.others[0].code == "device_class_missing"
    driver = "fabric.example.com"
    fabric = resource_slice("", [device("channel-0")], name="fabric", driver=driver, allNodes=True)
    first, second = simulate(cluster.changed(put=[device_class(driver), fabric])).pods
    assert [each.device for each in first.claims["fabric"].devices.results] == ["channel-0"]
    assert second.claims == first.claims


def test_a_composite_puts_each_gang_in_a_rack_of_one_block():
    report = simulate(sample("v1.37-composite"))
    assert fates(report) == ["node-3", "node-1"]
    assert [group.domain for group in report.groups] == ["block-1", "rack-b", "rack-a"]
    assert fates(simulate(sample("v1.37-composite", ["node-1", "node-2"]))) == ["no_domain_fits"] * 2


@pytest.mark.parametrize("path", sorted(SAMPLES.iterdir()), ids=lambda path: path.stem)
def test_objects_and_reports_survive_being_stored(path):
    cluster = sample(path.stem)
    assert all(item.KIND in KINDS and ObjectDecoder().stored(item.KIND, to_json(item)) == item for item in cluster)
    stored = to_json(simulate(cluster))
    assert to_json(from_json(stored, Report)) == stored
