from playwright.sync_api import expect


def test_a_refused_gang_shows_its_fix_and_each_racks_shortfall(page):
    page.goto("/clusters/demo/groups/")
    page.get_by_role("link", name="training/latecomer").click()
    expect(page.locator("#group")).to_contain_text("Release training/probe to make room in rack-8.")
    figure = page.locator("dra-figure[data-ready]")
    expect(figure.locator(".figure-plot")).to_contain_text("Takes 1 of 2 · GPUs")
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


def test_a_group_leads_to_where_its_fixes_are_tried(page):
    page.goto("/clusters/demo/groups/?group=training/latecomer")
    page.get_by_role("link", name="Try a fix").click()
    page.get_by_role("button", name="Try this fix").first.click()
    expect(page.get_by_label("Verdict")).to_contain_text("It fits on")
