import subprocess
import sys

from tests.allocator.scheduling.groups.racks import gang, racks
from tests.dra_web.cli.running import lines
from tests.dra_web.cli.test_simulate import dump, gpu_cluster, simulate


def test_a_stranded_group_is_shown_with_both_outcomes():
    result = simulate(dump(*racks(a=[4, 4], b=[4]), *gang("g", [4, 4], 0)), "--arrival", "one-by-one")
    expected = {
        "default/g any number (basic) in one rack 1 of 2 b",
        "together rack a 2 -",
        "one by one rack b 1 default/g-1",
    }
    assert (result.exit_code, expected - set(lines(result))) == (1, set())


def test_a_refused_gang_is_shown_with_each_rack_and_the_assignment_that_would_fit():
    text = dump(*racks(a=[4, 4], b=[2]), *gang("g", [2, 2, 4]))
    assert {"a 2 of 3 GPUs", "b 1 of 3 GPUs", "default/g-2 a0"} <= set(lines(simulate(text)))
    assert "was not settled in 1 step" in simulate(text, "--assignment-budget", "1").stdout


def test_a_cluster_without_groups_never_loads_the_code_for_them():
    command = [sys.executable, "-X", "importtime", "-m", "dra_web.cli", "simulate", "-"]
    imported = subprocess.run(command, input=gpu_cluster("p"), capture_output=True, text=True, check=True).stderr
    assert "scheduling.scheduler" in imported
    assert "scheduling.groups" not in imported
    assert "readers.groups" not in imported
