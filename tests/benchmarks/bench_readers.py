"""Reading a cluster, against only parsing the same bytes into dicts."""

import json
from functools import partial

import yaml

from allocator.readers import assemble, read
from tests.benchmarks.measuring import Figure, cpu_seconds, generated_file


def reading_seconds(data):
    return min(cpu_seconds(lambda: assemble(read(data, "cluster").objects)) for _ in range(2))


def run(seed):
    dumps = {}
    for nodes in (100, 1000):
        with generated_file(nodes, 5 * nodes, seed) as path:
            dumps[nodes] = path.read_bytes()
    as_yaml = yaml.dump(json.loads(dumps[100]), Dumper=yaml.CSafeDumper).encode()
    small, large, from_yaml = map(reading_seconds, (*dumps.values(), as_yaml))
    yield Figure("100 nodes, JSON", small, "s")
    yield Figure("100 nodes, YAML", from_yaml, "s")
    yield Figure("ten times the size: time", large / small, "x", at_most=13)
    yield Figure("JSON: time against json.loads", small / cpu_seconds(partial(json.loads, dumps[100])), "x", at_most=2)
    pyyaml = cpu_seconds(partial(yaml.load, as_yaml, yaml.CSafeLoader))
    yield Figure("YAML: faster than PyYAML's C loader", pyyaml / from_yaml, "x", at_least=5)
