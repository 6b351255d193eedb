import inspect
import json
import typing

import allocator
from tests.allocator.readers.manifests import resource_slice


def test_every_public_name_can_be_imported():
    assert [getattr(allocator, name).__name__ for name in allocator.__all__] == allocator.__all__


def test_a_file_is_simulated_in_one_line(tmp_path):
    manifest = tmp_path / "pod.yaml"
    manifest.write_text("{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main}]}}")
    assert allocator.simulate(allocator.load(str(manifest))).pods[0].cause.code == "no_nodes"


def test_each_public_function_returns_a_public_type_or_a_built_in_one():
    functions = filter(inspect.isfunction, (getattr(allocator, name) for name in allocator.__all__))
    returned = (typing.get_type_hints(function)["return"] for function in functions)
    kinds = {kind for hint in returned for kind in typing.get_args(hint) or [hint]}
    assert {kind.__name__ for kind in kinds if kind.__module__ != "builtins"} <= set(allocator.__all__)


def test_ordered_slices_keep_the_fields_that_the_model_drops(tmp_path):
    devices = [{"name": "b", "later": 1}, {"name": "a"}]
    (path := tmp_path / "slice.json").write_text(json.dumps(resource_slice("node", devices)))
    (item,) = allocator.order_slices(path, "kubernetes").manifest["items"]
    assert item["spec"]["devices"] == devices
