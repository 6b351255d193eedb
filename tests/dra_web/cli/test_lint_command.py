import json

from click.testing import CliRunner

from dra_web.cli import main
from tests import builders as b
from tests.dra_web.files import gpu_node, kubelet, manifest

SOUND = b.resource_slice("a", [b.device("gpu-0")], pool={"generation": 2})
STALE = b.resource_slice("a", [b.device("gpu-0")], name="old")


def lint(objects, *arguments):
    return CliRunner().invoke(main, ["lint", "-", *arguments], input=manifest(*objects), catch_exceptions=False)


def test_sound_slices_alone_pass_with_an_empty_list():
    result = lint([SOUND], "-o", "json")
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"findings": []})


def test_an_error_exits_with_1_and_has_the_fields_of_the_contract():
    result = lint([b.resource_slice("a", [b.device("GPU_0")], name="s")], "-o", "json")
    (finding,) = json.loads(result.stdout)["findings"]
    assert result.exit_code == 1
    assert finding.pop("message").startswith("spec.devices[0].name is 'GPU_0'")
    assert finding == {"severity": "error", "code": "invalid_name", "object": "ResourceSlice/s"}


def test_a_warning_fails_only_a_strict_run_that_does_not_ignore_it():
    plain = lint([SOUND, STALE])
    assert (plain.exit_code, plain.stdout.splitlines()[0]) == (0, "warning stale_slice  ResourceSlice/old")
    assert lint([SOUND, STALE], "--strict").exit_code == 1
    assert lint([SOUND, STALE], "--strict", "--ignore", "pod_gone,stale_slice").exit_code == 0


def test_settings_that_kubelet_refuses_are_a_finding_and_not_bad_input(tmp_path):
    (path := tmp_path / "kubelet.json").write_bytes(kubelet(reservedSystemCPUs=""))
    result = lint(gpu_node("a"), "--node-file", f"a={path}")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (1, "error kubelet_refuses_settings  Node/a")


def test_input_with_nothing_to_check_does_not_pass():
    assert lint([{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}}]).exit_code == 2


def test_a_node_that_slices_only_imply_is_not_counted():
    assert lint([SOUND]).stdout == "No findings in 1 object.\n"
    assert lint([SOUND, b.node("a")]).stdout == "No findings in 2 objects.\n"


def test_a_kubelet_configuration_can_be_checked_alone(tmp_path):
    (path := tmp_path / "kubelet.json").write_bytes(kubelet(reservedSystemCPUs=""))
    result = CliRunner().invoke(main, ["lint", "--node-file", f"a={path}"])
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "1 error in the node files.")


def test_a_mistyped_code_to_ignore_is_pointed_out():
    result = lint([SOUND, STALE], "--strict", "--ignore", "stale-slices")
    assert (result.exit_code, "did you mean stale_slice?" in result.stderr) == (1, True)
