"""Two of a user's five tasks, from end to end. test_fixes, test_assignment and test_search walk the other three."""

import re
import subprocess
import sys
from pathlib import Path

import yaml
from playwright.sync_api import expect

EXAMPLES = Path(__file__).parents[2] / "docs/examples"


def test_a_64_gpu_job_fits_in_no_rack_until_a_limit_is_raised_and_nodes_are_added(open_page, start_server):
    page = open_page(start_server("--demo"))
    page.goto("/clusters/demo/what-if/")
    page.get_by_role("link", name="8 pods in one rack").click()
    expect(page.get_by_label("Manifests")).to_contain_text("topology.example.com/rack")
    page.get_by_role("button", name="Run with these changes").click()
    expect(page.get_by_role("row", name="trial/training-0")).to_contain_text("needs 8 pods in one rack")

    page.get_by_role("button", name="Plan a scale-up").click()
    expect(page.get_by_role("row", name="trial/training-0")).to_contain_text("h100-cards allows 32 cards")

    expect(page.locator("#summary .lead")).to_have_text("None of the 8 newly pending pods would fit.")
    page.get_by_role("link", name="Raise the limits").click()
    for field, maximum, stored in (
        ("Maximum of h100-cards", "200", "max: 200"),
        ("Most nodes of h100", "20", "max: 20\n"),
    ):
        page.get_by_label(field, exact=True).fill(maximum)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert stored in page.locator("textarea").input_value()
    expect(page.locator("#summary")).to_contain_text("All 8 newly pending pods would fit")
    page.get_by_role("link", name="See the plan").click()
    page.get_by_role("button", name="Simulate with these nodes").click()
    group = page.locator("#groups").get_by_role("row", name="trial/training")
    expect(group).to_contain_text("8 / 8")
    expect(group).to_contain_text("rack-1")


def test_512_devices_in_one_slice_are_linted_reordered_and_exported(page, demo_server):
    slices = subprocess.check_output([sys.executable, EXAMPLES / "publish_devices.py"])
    assert demo_server.upload("driver", slices).status == 201
    page.goto("/clusters/driver/lint/")
    expect(page.locator("main")).to_contain_text("has 512 devices, but the limit is 128")

    page.goto("/clusters/driver/nodes/node-1/")
    page.get_by_label("Order", exact=True).select_option("smallest-fit")
    export = page.get_by_role("link", name="Export slices")
    expect(export).to_have_attribute("href", re.compile("smallest-fit"))
    with page.expect_download() as download:
        export.click()
    items = yaml.safe_load(download.value.path().read_text())["items"]
    assert [len(item["spec"]["devices"]) for item in items] == [128] * 4
    assert items[0]["spec"]["devices"][0]["name"] == "vf-2"
