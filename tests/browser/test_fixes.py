"""From a pending pod to its cause, to a fix, to a run in which it is placed."""

import re

import pytest
from playwright.sync_api import expect


def verdict(page):
    return page.get_by_role("region", name="Verdict")


def run_fix(page, words):
    page.locator(".fix", has_text=words).get_by_role("button", name="Try this fix").click()


def test_from_the_overview_to_the_cause_to_a_run_that_places_the_pod(page):
    page.goto("/clusters/demo/")
    page.get_by_role("link", name="research/pair-one-root").click()
    expect(verdict(page)).to_contain_text("Wants 2 GPUs under one pcieRoot. h100-a has 4 free, 1 under each pcieRoot.")
    expect(page.locator(".falls-short").first).to_contain_text("Most under one pcieRoot")
    run_fix(page, "Drop the constraint")
    expect(verdict(page)).to_contain_text("It fits on h100-a.")
    page.get_by_role("link", name="now placed").click()
    row = page.get_by_role("row", name="research/pair-one-root")
    expect(row).to_contain_text("Unschedulable")
    expect(row).to_contain_text("Placed h100-a")


@pytest.mark.parametrize(
    ("pod", "fix"),
    [
        ("research/six-gpus", "Release"),
        ("research/selector-typo", "Write 'productName'"),
        ("telco/upf-2", "Request 16 cpu"),
    ],
)
def test_a_fix_places_the_pod_and_the_map_shows_it(page, pod, fix):
    page.goto(f"/clusters/demo/pods/{pod}/")
    run_fix(page, fix)
    expect(verdict(page)).to_contain_text("It fits on")
    verdict(page).get_by_role("link").click()
    expect(page.locator("#placement dra-figure[data-ready]")).to_contain_text(pod)


def test_an_example_runs_on_added_nodes_and_downloads(page):
    page.goto("/clusters/demo/what-if/")
    page.get_by_label("Add nodes").fill("h100-a=3")
    page.get_by_role("link", name="A Deployment").click()
    expect(page.get_by_label("Manifests")).to_contain_text("kind: Deployment")
    page.get_by_role("button", name="Run with these changes").click()
    expect(page.get_by_role("region", name="What-if")).to_contain_text("Add 3 nodes like h100-a.")
    page.get_by_text("Download", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert '"trial/inference-5","placed"' in download.value.path().read_text()


def test_capacity_from_a_pods_page_on_a_phone(open_page, demo_server):
    page = open_page(demo_server, viewport={"width": 390, "height": 800})

    def fits_the_screen():
        return page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    page.goto("/clusters/demo/pods/research/pair-one-root/")
    expect(page.locator("#fixes")).to_be_visible()
    assert fits_the_screen()
    page.get_by_role("link", name="How many more fit?").click()
    page.get_by_label("Add nodes").fill("h100-a")
    assert fits_the_screen()
    page.get_by_role("button", name="Count").click()
    expect(page.locator(".lead")).to_contain_text("4 more pods like research/pair-one-root fit, on 1 node.")
    assert fits_the_screen()


def test_a_long_cause_leads_with_its_first_clause_and_loses_nothing(page):
    page.goto("/clusters/demo/pods/research/summarise-0/")
    expect(page.locator(".lead")).to_have_text(re.compile(r"can give none \(4/4 CardInsufficientMemory\):$"))
    expect(page.locator(".lead + p")).to_contain_text("card 1 has 11,028")
