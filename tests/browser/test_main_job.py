from pathlib import Path

from playwright.sync_api import expect

import dra_web

DEMO = Path(dra_web.__file__).parent / "demo"


def test_sign_in_upload_open_a_node_run_and_see_the_result(open_page, start_server):
    server = start_server()
    page = open_page(server, signed_in=False)
    page.goto("/")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

    page.goto(server.sign_in_link)
    page.set_input_files("[name=file]", DEMO / "cluster/training.yaml")
    page.get_by_label("Cluster name").fill("my prod")
    page.get_by_role("button", name="Upload").click()  # Refused by the browser, so the file stays chosen.
    page.get_by_label("Cluster name").fill("prod-1.a")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("main > .notice")).to_contain_text("2 Nodes")
    expect(page.get_by_role("row", name="research/six-gpus")).to_contain_text("Unschedulable")

    page.get_by_role("link", name="h100-a", exact=True).click()
    page.get_by_role("link", name="Add a node file").click()
    page.set_input_files("[name=file]", sorted((DEMO / "machines/h100").iterdir()))
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("#map dra-figure[data-ready]")).to_contain_text("NUMA")

    page.get_by_role("link", name="Overview").click()
    page.get_by_role("button", name="Run", exact=True).click()
    verdict = page.get_by_role("row", name="research/lora-0")
    expect(verdict).to_contain_text("Placed")
    expect(verdict).to_contain_text("gpu-1")
    expect(verdict).to_contain_text("pinned for main")

    page.locator("#placement dra-figure[data-ready]").get_by_role("button", name="Previous step").click()
    assert "step=" in page.url

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_run_that_no_worker_takes_says_so_and_can_be_cancelled(open_page, start_server):
    page = open_page(start_server("--workers", "0"))
    page.goto("/")
    page.get_by_role("button", name="Load the demo").click()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("Waiting for a worker")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("main")).to_contain_text("It was cancelled")


def test_a_topology_alone_starts_a_cluster_on_which_options_are_tried(page):
    page.goto("/new/")
    page.get_by_label("Cluster name").fill("one-machine")
    page.set_input_files("[name=file]", DEMO / "machines/dpdk/hwloc.xml")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert").first).to_contain_text("say which nodes")

    page.get_by_label("One node").fill("dpdk")
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("link", name="Assign CPUs").click()
    page.get_by_role("button", name="Assign").click()
    expect(page.locator("main")).to_contain_text("cpuManagerPolicy: static")
