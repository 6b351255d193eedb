import pytest
from playwright.sync_api import expect


def test_a_refused_gang_shows_its_fix_and_each_racks_shortfall(page):
    page.goto("/clusters/demo/groups/")
    page.get_by_role("link", name="training/latecomer").click()
    expect(page.locator("#group")).to_contain_text("Release training/probe to make room in rack-8.")
    figure = page.locator("dra-figure[data-ready]")
    expect(figure.locator(".figure-plot")).to_contain_text("Takes 1 of 2 · short of GPUs")
    figure.get_by_role("button", name="Table").click()
    expect(figure.get_by_role("row", name="rack-5")).to_contain_text("2 of training/shards-basic")
    figure.get_by_role("link", name="block-4").click()
    expect(page.get_by_role("navigation", name="Part shown")).to_contain_text("block-4")
    expect(figure.locator(".figure-plot")).to_contain_text("rig-g")
    expect(figure.locator(".figure-plot")).not_to_contain_text("rig-a")
    expect(page.locator("#group")).to_contain_text("training/latecomer")


def test_arriving_one_by_one_strands_the_basic_group_and_not_the_gang(page):
    page.goto("/clusters/demo/groups/?group=training/shards-basic")
    expect(page.get_by_role("row", name="One by one").last).to_contain_text("training/shards-basic-1")
    page.get_by_label("Run options").click()
    page.get_by_label("A group's members arrive").select_option("one-by-one")
    page.get_by_role("button", name="Run with these options").click()
    page.get_by_role("link", name="on the topology").click()
    rows = page.locator("#results")
    expect(rows.get_by_role("row", name="training/shards-basic")).to_contain_text("is tied to rack-6")
    expect(rows.get_by_role("row", name="training/shards-gang")).to_contain_text("2 / 2")


@pytest.mark.parametrize(
    ("group", "fix", "change", "members"),
    [
        ("latecomer", "Release training/probe", "training/probe", "2 / 2"),
        ("latecomer", "Lower its minimum", "Set the minimum of training/latecomer to 1.", "1 / 2"),
        ("latecomer", "Ask for one zone", "Let training/latecomer run in one zone.", "2 / 2"),
        ("shards-basic", "Make it a gang", "Set the minimum of training/shards-basic to 2.", "2 / 2"),
    ],
)
def test_each_fix_of_a_group_is_tried_with_a_button(page, group, fix, change, members):
    page.goto(f"/clusters/demo/groups/?group=training/{group}")
    page.locator(".fix", has_text=fix).get_by_role("button", name="Try this fix").click()
    expect(page.get_by_role("region", name="What-if")).to_contain_text(change)
    row = page.locator("#results").get_by_role("row", name=f"training/{group}")
    expect(row).to_contain_text("Placed" if members == "2 / 2" else "Partly placed")
    expect(row).to_contain_text(members)
    expect(page.get_by_role("link", name="Compare with run")).to_be_visible()
    expect(row).not_to_contain_text("depends on how")


def test_a_members_page_tries_its_groups_fix_and_the_what_if_form_keeps_it(page):
    page.goto("/clusters/demo/pods/training/latecomer-1/")
    page.locator(".fix", has_text="Lower its minimum").get_by_role("button", name="Try this fix").click()
    expect(page.locator("#group > header")).to_contain_text("gang of 1")
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Run with these changes").click()
    expect(page.locator("#groups").get_by_role("row", name="training/latecomer")).to_contain_text("1 / 2")


def test_a_member_leads_to_its_group(page):
    page.goto("/clusters/demo/pods/training/shards-gang-0/")
    page.get_by_role("link", name="its group").click()
    expect(page.locator("#group > header")).to_contain_text("training/shards-gang")
