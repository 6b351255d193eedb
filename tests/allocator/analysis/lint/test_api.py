import pytest
from msgspec.structs import replace

from allocator.analysis.lint import lint
from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.nodes import Node
from allocator.readers import read_objects
from tests.allocator.analysis.lint import api_cases
from tests.allocator.analysis.lint.api_cases import CASES, refusals


def findings(*objects):
    return lint(Cluster(objects), FeatureGates())


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_an_object_is_refused_for_the_rule_that_it_breaks_and_no_other(case):
    assert refusals(case.plain) == ({case.code} if case.code else set())


def test_a_finding_names_the_field_the_value_and_the_rule_once_for_many_devices():
    (finding,) = findings(*read_objects([api_cases.devices(100, attributes={"driver": {"version": "570.86"}})]))
    assert finding.object == "ResourceSlice/x"
    assert finding.message == (
        "spec.devices[0].attributes[driver] is '570.86', but it must be a version such as 1.2.3. "
        "It has 99 more like this."
    )


@pytest.mark.parametrize(
    ("kubelet", "uid", "severity"),
    [("", "", "warning"), ("v1.34.3", "", "warning"), ("v1.35.0", "", "error"), ("v1.35.0", "stored", "warning")],
)
def test_counters_beside_devices_are_an_error_only_where_kubernetes_is_known_to_be_newer(kubelet, uid, severity):
    sets = [{"name": "s", "counters": api_cases.counters()}]
    (item,) = read_objects([api_cases.a_slice(devices=[{"name": "d"}], sharedCounters=sets)])
    item = replace(item, metadata=replace(item.metadata, uid=uid))
    node = from_plain({"metadata": {"name": "n"}, "status": {"nodeInfo": {"kubeletVersion": kubelet}}}, Node)
    assert [finding.severity for finding in findings(item, node)] == [severity]
