import json
from random import Random

import pytest

from allocator.analysis.lint import lint
from allocator.analysis.ordering.export import VerbatimDecoder, export_slices
from allocator.analysis.ordering.manifests import to_yaml
from allocator.dra.ordering import parse_ordering
from allocator.model.base import to_plain
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.readers import assemble, read, read_objects
from allocator.readers.documents import documents
from allocator.scheduling import Options, simulate
from tests.builders import GPU, counters, device, device_class, node, pod, request, resource_slice, template, where

NODES = ("a", "b")
REACHES = (
    {"nodeName": "a"},
    {"nodeName": "b"},
    {"allNodes": True},
    {"perDeviceNodeSelection": True},
    {"nodeSelector": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "rack", "operator": "Exists"}]}]}},
)


def plain_slice(name, devices, pool="p", count=1, generation=1, metadata=None, **spec):
    reference = {"name": pool, "generation": generation, "resourceSliceCount": count}
    spec = {"driver": GPU, "pool": reference, "devices": devices} | (spec or {"nodeName": "a"})
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceSlice",
        "metadata": {"name": name} | (metadata or {}),
        "spec": spec,
    }


def exported(slices, order, others=(), **narrowing):
    decoder = VerbatimDecoder()
    cluster = assemble([*others, *read(json.dumps(slices).encode(), "in", decoder=decoder).objects])
    export = export_slices(cluster, parse_ordering(order), **narrowing)
    return export.manifest(decoder.slices_of(cluster))["items"], [warning.message for warning in export.warnings]


def some_pool(random, pool):
    sets = [{"name": f"set-{i}", "counters": counters(power=6)} for i in range(random.choice((0, 0, 2, 11)))]
    reaches, contents = random.sample(REACHES, random.choice((1, 1, 2))), []

    def some_device(name, reach):
        made = device(
            name, {"capacity": counters(memory=f"{random.choice((1024, 2048, 512))}Mi")}, size=random.randrange(4)
        )
        if sets and random.random() < 0.5:
            made["consumesCounters"] = [
                {"counterSet": random.choice(sets)["name"], "counters": counters(power=random.randint(1, 4))}
            ]
        if random.random() < 0.01:
            made["taints"] = [{"key": "broken", "effect": "NoSchedule"}]
        return made | ({"nodeName": random.choice(NODES)} if "perDeviceNodeSelection" in reach else {})

    for index in range(random.randint(1, 4)):
        reach, count = random.choice(reaches), random.choice((1, 2, 3, 5, 8, 150))
        contents.append({"devices": [some_device(f"d{index}-{i}", reach) for i in range(count)], **reach})
    if sets:
        contents += [{"devices": [], **reaches[0]}] * random.randrange(2)
        contents[-1] = contents[-1] | {"sharedCounters": sets}
    return [
        plain_slice(
            f"{pool}-{number}",
            pool=pool,
            count=len(contents),
            metadata={"annotations": {"dra-web/rank": str(random.randrange(3))}},
            **content,
        )
        for number, content in zip(random.sample(range(20), len(contents)), contents, strict=True)
    ]


def some_workload(random):
    def some_template(index):
        asked = request(count=random.randint(1, 4), selector=where(f"size >= {random.randrange(4)}"))
        return template(f"t{index}", asked, constraints=[{"matchAttribute": f"{GPU}/size"}] * random.randrange(2))

    pods = [pod(f"p{index}", templates=[f"t{random.randrange(3)}"]) for index in range(8)]
    return [node("a", {"rack": "1"}), node("b"), device_class(), *map(some_template, range(3)), *pods]


def contents(slices, field):
    return sorted(
        json.dumps([item["spec"]["pool"]["name"], each, [item["spec"].get(key) for reach in REACHES for key in reach]])
        for item in slices
        for each in item["spec"].get(field, ())
    )


def allocations(cluster, order):
    return [(each.node, to_plain(each.claims)) for each in simulate(cluster, Options(order=order)).pods]


@pytest.mark.parametrize("order", ["kubernetes", "rank", "attribute:-size,memory", "smallest-fit"])
def test_an_export_holds_the_same_devices_passes_lint_and_allocates_as_its_ordering(order):
    differs = 0
    for seed in range(30):
        random = Random(seed)
        slices = [item for pool in ("p-10", "p-2", "q")[: random.randint(1, 3)] for item in some_pool(random, pool)]
        others = some_workload(random)
        items, warnings = exported(slices, order, others)
        before, after = (assemble([*others, *read_objects(each)]) for each in (slices, items))
        assert not warnings
        assert all(contents(items, field) == contents(slices, field) for field in ("devices", "sharedCounters")), seed
        faults = [each for each in lint(after, FeatureGates()) if each.severity == "error" or "Slice" in each.object]
        assert [fault for fault in faults if fault.severity != "info"] == [], seed
        assert not any("devices" in item["spec"] and "sharedCounters" in item["spec"] for item in items)
        assert allocations(after, "kubernetes") == allocations(before, order), seed
        # Until the old slices are deleted, the new generation hides them.
        assert allocations(assemble([*before, *after.slices.values()]), "kubernetes") == allocations(before, order), (
            seed
        )
        differs += allocations(before, "kubernetes") != allocations(before, order)
    assert differs >= 10 or order == "kubernetes"


@pytest.mark.parametrize("count", [0, 1])
def test_an_oversized_list_is_cut_into_slices_whose_names_sort(count):
    devices = [device(f"cpu-{index}") for index in range(13_000)]
    items, _ = exported([plain_slice("all", devices, pool="Rack/A" * 42, count=count, generation=7)], "kubernetes")
    names = [item["metadata"]["name"] for item in items]
    assert (len(items), sorted(set(names)), max(map(len, names)) <= 253) == (102, names, True)
    assert [each for item in items for each in item["spec"]["devices"]] == devices
    assert {(item["spec"]["pool"]["generation"], item["spec"]["pool"]["resourceSliceCount"]) for item in items} == {
        (8, 102)
    }


def test_unknown_fields_defaults_and_spellings_survive_in_json_and_yaml():
    words = ["y", "No", "1e3", "0000:00:01.0", "0o14", "1_000", "null", "", "a: b", "é\n#", "~", "2026-01-02", "<<"]
    attributes = {f"w{index}": {"string": word} for index, word in enumerate(words)} | {"n": {"int": 0}}
    odd = {"name": "d", "attributes": attributes, "allowMultipleAllocations": False, "taints": [], "new": {"x": [1.5]}}
    odd["capacity"] = {"memory": {"value": "1024Mi", "newToo": True}}
    metadata = {"labels": {"k": "v"}, "annotations": {"k": "v"}, "ownerReferences": [{"kind": "Node", "name": "a"}]}
    given = plain_slice("", [odd], metadata=metadata | {"generateName": "s-", "uid": "1"}, nodeName="a", newSpec=1)
    [item], _ = exported([given], "smallest-fit")
    assert (item["spec"]["devices"], item["spec"]["newSpec"]) == ([odd], 1)
    assert item["metadata"] == metadata | {"name": item["metadata"]["name"]}
    assert [json.loads(bytes(each.json)) for each in documents(to_yaml(item, ["a\nb: c"]).encode())] == [item]


def test_an_older_api_version_is_written_as_v1():
    given = plain_slice("s", [{"name": "d", "basic": {"attributes": {"x": {"int": 1}}}}])
    [item], _ = exported([given | {"apiVersion": "resource.k8s.io/v1beta1"}], "smallest-fit")
    assert (item["apiVersion"], item["spec"]["devices"]) == ("resource.k8s.io/v1", [device("d", x=1)])


def test_an_older_generation_is_dropped():
    slices = [plain_slice("new", [device("d", x=2)], generation=2), plain_slice("old", [device("d", x=1), device("e")])]
    assert [item["spec"]["devices"] for item in exported(slices, "smallest-fit")[0]] == [[device("d", x=2)]]


@pytest.mark.parametrize(
    ("slices", "obstacle"),
    [
        ([plain_slice("s", [device("d")], count=2)], "it has 1 slice and says it has 2"),
        ([plain_slice("s", [device("d"), device("d")])], "it lists a device more than once"),
        ([plain_slice("s", [], generation=2), plain_slice("t", [device("d")], nodeName="b")], "an older generation"),
    ],
)
def test_a_broken_pool_is_not_made_to_look_sound(slices, obstacle):
    items, [warning] = exported(slices, "smallest-fit")
    assert (items, obstacle in warning) == (slices, True)


@pytest.mark.parametrize(
    ("order", "narrowing", "message"),
    [
        ("best-fit", {}, "depends on which devices are in use"),
        ("shuffled", {}, "cannot be exported"),
        (f"rank:{GPU}/q=1", {}, f"puts pool {GPU}/q before {GPU}/p on a"),
        ("rank", {"node": "c"}, "no node called 'c'"),
        ("rank", {"driver": "x"}, "no ResourceSlices of x"),
    ],
)
def test_what_no_export_could_do_is_refused(order, narrowing, message):
    with pytest.raises(InputError, match=message):
        exported([plain_slice(name, [device("d")], pool=name) for name in "pq"], order, **narrowing)


def test_an_unknown_driver_is_refused_with_the_drivers_that_there_are():
    cluster = assemble([node("a"), resource_slice("a", [device("x")])])
    with pytest.raises(InputError, match=f"no ResourceSlices of nvidia; the drivers are {GPU}"):
        export_slices(cluster, parse_ordering("kubernetes"), driver="nvidia")
