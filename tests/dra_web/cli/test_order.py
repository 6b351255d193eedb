import json
from pathlib import Path

import yaml

import dra_web
from tests.dra_web.cli.running import run

DEMO = str(Path(dra_web.__file__).parent / "demo/cluster/slice-order.yaml")


def test_an_export_makes_the_default_order_place_what_smallest_fit_places():
    export = run("order", DEMO, "--by", "smallest-fit", "-o", "yaml").stdout
    assert [run("simulate", DEMO).exit_code, run("simulate", DEMO, "--order", "smallest-fit").exit_code] == [1, 0]
    assert run("simulate", DEMO, "-", stdin=export).exit_code == 0


def test_json_yaml_and_the_table_show_the_same_slices():
    listed = json.loads(run("order", DEMO, "-o", "json").stdout)
    assert (listed["kind"], yaml.safe_load(run("order", DEMO, "-o", "yaml").stdout)) == ("List", listed)
    [item] = listed["items"]
    row = run("order", DEMO).stdout.splitlines()[1]
    assert row.split(maxsplit=3) == [item["metadata"]["name"], "2", "4/128", "gpu-1, gpu-3, gpu-0 and 1 more"]


def test_warnings_stay_out_of_the_export():
    result = run("order", "-", "-o", "json", stdin=Path(DEMO).read_text().replace("v1.36.3", "v1.34.1"))
    assert (len(json.loads(result.stdout)["items"]), "Kubernetes 1.34 runs on 1 node" in result.stderr) == (1, True)


def test_a_bad_ordering_is_bad_input():
    for arguments in (("order", DEMO, "--by", "best-fit"), ("simulate", DEMO, "--order", "tidy")):
        result = run(*arguments)
        assert (result.exit_code, result.stdout, arguments[-1] in result.stderr) == (2, "", True)


def test_an_unknown_ordering_names_its_option():
    assert "Error: --by: unknown ordering 'x'" in run("order", "--demo", "--by", "x").stderr
