"""Mangled input is read or raises InputError. Whatever is read can be stored, merged and assembled."""

import json
import os
import random
import re

import pytest
import yaml

from allocator.model.base import from_json, to_json
from allocator.model.errors import InputError
from allocator.model.facts import NodeFile
from allocator.readers import ObjectDecoder, assemble, read
from tests.allocator.readers.machines import SAMPLES, node_file
from tests.allocator.readers.manifests import DRA, as_list, claim, manifest, pod, request, resource_slice, workload

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "250"))
DEVICE = {
    "attributes": {"dra.cpu/cpuID": {"int": 1}, "dra.cpu/coreID": {"int": 1}, "dra.cpu/numaNodeID": {"ints": [0]}},
    "capacity": {"memory": {"value": "1Gi"}},
    "consumesCounters": [{"counterSet": "a", "counters": {"b": {"value": 1}}}],
}
OLD_TEMPLATE = {"spec": {"devices": {"requests": [{"name": "a", "deviceClassName": "b"}]}}}
OBJECTS = as_list(
    manifest("Node", "a", status={"capacity": {"cpu": "4"}}),
    pod("p", ("ReplicaSet", "web-1")),
    workload("Deployment", "web", replicas=2),
    workload("Job", "train", completions=2),
    workload("StatefulSet", "db", volumeClaimTemplates=[{"metadata": {"name": "data"}}]),
    resource_slice("a", [{"name": "d"} | DEVICE], driver="dra.cpu"),
    resource_slice("b", [{"name": "d", "basic": DEVICE}], f"{DRA}beta1"),
    claim(request(count=2), config=[{"opaque": {"driver": "d", "parameters": {"a": 1}}}]),
    manifest("ResourceClaimTemplate", "t", f"{DRA}beta1", spec=OLD_TEMPLATE),
)
TEXTS = SAMPLES | {"json": OBJECTS, "yaml": yaml.dump(json.loads(OBJECTS))}
SCRAPS = [
    *b'null -1 0 1e999 0.5 99999999999999999999999 9000 true "" [] {} [[]] - : , " < > &a *a <<: !!int ! % ? |'.split(),
    *[b"", b"\n", b"\t", b"\x00", b"\xff", "²".encode(), "٣".encode(), rb'"\ud800"', b"9" * 5000, b"\n---\n"],
]
ODD_VALUES = [None, -1, 2**70, 1.5, True, "", "x", [], [None], [1], {}, {"a": None}]


def mangle_bytes(rng, data):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start, end = rng.choice([token.span() for token in re.finditer(rb"\w+|[^\w\s]|\n|$", data)])
        lines = data.splitlines(keepends=True) or [b""]
        line = rng.randrange(len(lines))
        data = rng.choice(
            [
                *[data[:start] + rng.choice(SCRAPS) + data[end:]] * 4,
                data[:start],
                b"".join(lines[:line] + lines[line + 1 :]),
                b"".join(lines[: line + 1] + lines[line:]),
            ]
        )
    return data


def mangle_value(rng, value):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.15:
        return rng.choice(ODD_VALUES)
    key = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
    copy = value.copy()
    copy[key] = mangle_value(rng, value[key])
    return copy


@pytest.mark.parametrize("name", TEXTS)
def test_mangled_input_gives_only_input_errors(name):
    rng, text, refused = random.Random(name), TEXTS[name], 0
    others = [node_file(sample) for sample in SAMPLES.values()]
    plain = yaml.safe_load(text) if text.startswith(("{", "apiVersion")) else None
    for _ in range(ROUNDS):
        by_value = plain and rng.random() < 0.5
        data = json.dumps(mangle_value(rng, plain)).encode() if by_value else mangle_bytes(rng, text.encode())
        try:
            reading = read(data, "input")
            assemble(reading.objects, {"a": [*rng.sample(others, 2), *reading.node_files]})
        except InputError:
            refused += 1
            continue
        assert [ObjectDecoder().stored(item.KIND, to_json(item)) for item in reading.objects] == reading.objects
        assert from_json(to_json(reading.node_files), list[NodeFile]) == reading.node_files
    assert 0 < refused < ROUNDS
