import random

import pytest

from allocator.analysis.selectors import Catalogue, try_selector
from allocator.cel import EvaluationError, compile_selector
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.readers import assemble, read_objects
from tests import builders as b
from tests.benchmarks.generator import generate

GATES = FeatureGates()
OWN = f"device.attributes['{b.GPU}']"


def catalogue_of(cluster, gates=GATES):
    return Catalogue(cluster.slices.values(), gates)


def tried(expression, device_class=b.GPU):
    gpus = [b.device(f"gpu-{n}", productName="NVIDIA H100" if n < 3 else "NVIDIA L4", numa=n % 2) for n in range(4)]
    cluster = Cluster(
        [
            b.device_class(),
            *(b.resource_slice(node, gpus) for node in "ab"),
            b.resource_slice("a", gpus, name="stale", pool={"generation": 0}),
            b.resource_slice("a", [b.device("nic")], driver="net.example.com"),
        ]
    )
    return try_selector(catalogue_of(cluster), cluster.classes, expression, device_class)


def test_it_counts_the_current_devices_that_match_and_what_each_clause_leaves():
    trial = tried(f"{OWN}.productName == 'NVIDIA H100' && {OWN}.numa == 1")
    assert (trial.devices, trial.matching, trial.failing, trial.matching_slices) == (8, 2, 0, 2)
    assert [(clause.alone, clause.left) for clause in trial.clauses] == [(6, 6), (4, 2)]
    assert [(match.node, match.devices) for match in trial.matches] == [("a", ("gpu-1",)), ("b", ("gpu-1",))]
    assert trial.matches[0].values[f"{b.GPU}/numa"] == ("1",)


def test_an_empty_expression_matches_everything():
    assert tried(" ", "").matching == 9


def test_a_syntax_error_has_its_place():
    problem = tried("device.driver ==\n  nope").problem
    assert (problem.line, problem.column) == (2, 3)


@pytest.mark.parametrize(
    ("expression", "device_class", "advice", "matching"),
    [
        (f"{OWN}.productname == 'NVIDIA L4'", b.GPU, "The nearest is productName", 2),
        (f"{OWN}.?productname.orValue('') == 'NVIDIA L4'", b.GPU, "The nearest is productName", 2),
        (f"{OWN}.productName == 'h100'", b.GPU, "the values that exist are 'NVIDIA H100' and 'NVIDIA L4'", 6),
        (f"{OWN}.numa == '1'", b.GPU, "None has numa '1'", 4),
        (f"{OWN}.numa == 0 || {OWN}.numa == 1", "", "Only some devices have", 8),
    ],
)
def test_a_slip_gets_advice_and_a_correction_that_works(expression, device_class, advice, matching):
    trial = tried(expression, device_class)
    assert advice in trial.advice
    corrected = tried(trial.correction.corrected, device_class)
    assert (corrected.matching, corrected.failing) == (matching, 0)


def test_a_correction_that_would_not_help_is_not_offered():
    assert tried(f"{OWN}.productName == 'h100' && {OWN}.numa == 7").correction is None


def test_an_unknown_class_is_refused():
    with pytest.raises(InputError, match="no DeviceClass called 'tpu'"):
        tried("true", "tpu")


@pytest.mark.parametrize("gates", [GATES, FeatureGates(list_attributes=False)])
def test_counts_equal_those_of_trying_each_device_in_turn(gates):
    listed = b.resource_slice("x", [b.device("plain"), b.device("list", {"attributes": {"l": {"ints": [1]}}})])
    cluster = assemble([*read_objects(generate(12, 0, 0.5, 1)), listed])
    catalogue, rng = catalogue_of(cluster, gates), random.Random(1)
    examples = [
        each.example for names in catalogue.published.values() for each in names if "includes" not in each.example
    ]
    devices = [(item.spec.driver, device) for item in cluster.slices.values() for device in item.spec.devices]

    def verdict(selector, driver, device):
        try:
            return selector.matches(driver, device)
        except EvaluationError:
            return None

    for _ in range(25):
        expression = rng.choice(["{} && {}", "{} || {}", "!({}) && {}"]).format(*rng.sample(examples, 2))
        verdicts = [verdict(compile_selector(expression, gates), *each) for each in devices]
        trial = try_selector(catalogue, {}, expression)
        assert (trial.matching, trial.failing) == (verdicts.count(True), verdicts.count(None)), expression


def test_the_example_of_each_published_name_matches_some_device():
    odd = {"attributes": {"in": {"strings": ['a"b']}, "v": {"versions": ["1.2.3"]}, "on": {"bool": True}}}
    catalogue = catalogue_of(
        assemble([*read_objects(generate(12, 0, 0.5, 1)), b.resource_slice("x", [b.device("d", odd)])])
    )
    for names in catalogue.published.values():
        for each in names:
            assert try_selector(catalogue, {}, each.example).matching, each.example


def test_what_is_kept_from_one_literal_does_not_decide_the_next():
    gpus = [b.device(f"gpu-{n}", uuid=f"GPU-{n}") for n in range(3)]
    catalogue = catalogue_of(Cluster([b.resource_slice("a", gpus)]))
    trials = [try_selector(catalogue, {}, f"{OWN}.uuid == '{uuid}'") for uuid in ("GPU-", "GPU-1", "GPU-2")]
    assert [[match.devices for match in trial.matches] for trial in trials] == [[], [("gpu-1",)], [("gpu-2",)]]
