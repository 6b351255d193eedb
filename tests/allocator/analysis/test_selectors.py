import random

import pytest

from allocator.analysis.selectors import Catalogue, Contents, try_selector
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


ID = f"{OWN}.uuid"


@pytest.mark.parametrize(
    "expression",
    [
        f"{ID} == 'id-7'",
        f"{ID} != 'id-7' && {OWN}.numa == 1",
        f"{ID} in ['id-3', 'id-90', 'card-2'] || {OWN}.parent == 'card-5'",
        f"{ID} == '\\u0000'",
        f"{ID} == {OWN}.parent",
        f"{ID} == 5",
        f"{ID}.endsWith('1')",
        f"size({ID}) == 4",
        f"has({ID})",
        f"{OWN}.?uuid.orValue('') == 'id-8'",
        f"cel.bind(own, {OWN}, size(own) > 2 && own.uuid == 'id-8')",
        f"size({OWN}) == 3",
        f"{OWN}.exists(key, key == 'uuid')",
        f"{OWN}.exists(key, key == 'uuid' && {ID}.endsWith('2'))",
        f"{OWN}.exists(key, {OWN}[key] == 'id-9')",
        f"{OWN}.exists(key, value, value == 'id-9')",
        "device.attributes.exists(domain, named, named.exists(key, named[key] == 'card-1'))",
        "'other.io' in device.attributes",
        "device.attributes['other.io'].serial == 'serial-12'",
    ],
)
def test_devices_that_differ_only_in_ids_each_get_their_own_verdict(expression):
    chance = random.Random(2)

    def device(number):
        attributes = {"parent": f"card-{number // 2}", "numa": number % 2}
        attributes |= chance.choice([{"uuid": f"id-{number}"}] * 6 + [{}, {"uuid": 5}, {"uuid": attributes["parent"]}])
        attributes |= chance.choice([{}, {}, {f"{b.GPU}/uuid": "id-7"}, *[{"other.io/serial": f"serial-{number}"}] * 3])
        return b.device(f"gpu-{number % 4}", **attributes)

    slices = [b.resource_slice(f"n{n:03}", [device(4 * n + index) for index in range(4)]) for n in range(45)]
    selector, matching, failing = compile_selector(expression, GATES), {}, 0
    for item in slices:
        for each in item.spec.devices:
            try:
                if selector.matches(b.GPU, each):
                    matching.setdefault(item.name, []).append(each.name)
            except EvaluationError:
                failing += 1
    contents = Contents().renewed(slices)
    assert contents.packed[b.GPU].id_keys == {"uuid", "parent", "other.io/serial"}
    trial = try_selector(Catalogue(contents, GATES), {}, expression)
    assert {match.slice: list(match.devices) for match in trial.matches} == matching
    assert (trial.matching_slices, trial.failing) == (len(matching), failing)


def test_ids_are_shown_and_corrected_like_other_values():
    slices = [b.resource_slice(f"n{n:03}", [b.device("gpu", uuid=f"GPU-{n:03}")]) for n in range(100)]
    catalogue = Catalogue(slices, GATES)
    (published,) = catalogue.published[b.GPU]
    assert (published.values[:2], published.distinct) == (("'GPU-000'", "'GPU-001'"), 100)
    (match,) = try_selector(
        catalogue, {}, try_selector(catalogue, {}, f"{ID} == 'gpu-042'").correction.corrected
    ).matches
    assert (match.node, match.values) == ("n042", {f"{b.GPU}/uuid": ("GPU-042",)})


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
