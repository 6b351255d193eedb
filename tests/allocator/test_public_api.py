import allocator


def test_every_public_name_can_be_imported():
    assert [getattr(allocator, name).__name__ for name in allocator.__all__] == allocator.__all__


def test_a_file_is_simulated_in_one_line(tmp_path):
    manifest = tmp_path / "pod.yaml"
    manifest.write_text("{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: main}]}}")
    assert allocator.simulate(allocator.load([str(manifest)])).pods[0].cause.code == "no_nodes"
