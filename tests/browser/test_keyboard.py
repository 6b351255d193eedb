"""A user's five tasks with the keyboard alone, each from the overview."""

import pytest
from playwright.sync_api import expect

MOST_TABS = 80
HAS_FOCUS = "element => element === document.activeElement"
SHOWS_FOCUS = "element => getComputedStyle(element).outlineStyle !== 'none'"


def tab_to(control):
    control.page.wait_for_load_state()
    expect(control).to_be_visible()
    for _ in range(MOST_TABS):
        control.page.keyboard.press("Tab")
        if control.evaluate(HAS_FOCUS):
            assert control.evaluate(SHOWS_FOCUS), control
            return
    pytest.fail(f"{MOST_TABS} presses of Tab do not reach {control}")


def reach(page, role, name):
    tab_to(page.get_by_role(role, name=name, exact=True).first)


def press(page, role, name):
    reach(page, role, name)
    page.keyboard.press("Enter")


def follow(page, role, name):
    reach(page, role, name)
    with page.expect_navigation():
        page.keyboard.press("Enter")


@pytest.fixture
def overview(page):
    page.goto("/clusters/demo/")
    return page


def test_a_pending_pod_is_explained_and_fixed(overview):
    follow(overview, "link", "research/pair-one-root")
    expect(overview.get_by_label("Verdict")).to_contain_text("Wants 2 GPUs under one pcieRoot")
    follow(overview, "button", "Try this fix")
    expect(overview.get_by_label("Verdict")).to_contain_text("It fits on")


def test_a_job_is_tried_in_one_rack_and_planned_for(overview):
    follow(overview, "link", "What-if")
    press(overview, "link", "8 pods in one rack")
    expect(overview.get_by_label("Manifests")).to_contain_text("minCount: 8")
    follow(overview, "button", "Run with these changes")
    expect(overview.locator("#summary .lead")).to_have_text("None of the 8 newly pending pods would fit.")
    follow(overview, "link", "trial/training")
    follow(overview, "button", "Plan a scale-up")
    expect(overview.locator("#summary")).to_contain_text("h100-cards allows 32 cards")


def test_kubelet_options_are_tried_and_written_out(overview):
    follow(overview, "link", "dpdk-a")
    follow(overview, "link", "Assign CPUs")
    tab_to(overview.get_by_label("prefer-align-cpus-by-uncorecache").first)
    overview.keyboard.press("Space")
    follow(overview, "button", "Assign")
    expect(overview.locator("main")).to_contain_text('prefer-align-cpus-by-uncorecache: "true"')
    press(overview, "button", "Table")
    expect(overview.locator(".figure-table")).to_contain_text("telco/upf-0")


def test_slices_are_linted_reordered_and_exported(overview):
    follow(overview, "link", "Lint")
    expect(overview.locator("main")).to_contain_text("selector_fails")
    follow(overview, "link", "What-if")
    follow(overview, "link", "Slice order")
    follow(overview, "link", overview.locator("footer a").inner_text())
    expect(overview.get_by_label("Order", exact=True)).to_have_value("smallest-fit")
    with overview.expect_download() as download:
        press(overview, "link", "Export slices")
    assert "kind: ResourceSlice" in download.value.path().read_text()


def test_the_holder_of_a_gpu_is_found(overview):
    overview.keyboard.press("/")
    overview.keyboard.type("h100-b gpu 3")
    expect(overview.locator("#suggestions")).to_contain_text("research/llm-1")
    follow(overview, "link", "gpu-3 on h100-b")
    expect(overview.get_by_role("row", name="research/llm-1")).to_contain_text("gpu-3")
