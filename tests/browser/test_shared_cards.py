from playwright.sync_api import expect


def test_a_shared_card_shows_its_memory_cores_and_slots_by_holder(page):
    page.goto("/clusters/demo/nodes/a10-shared-a/")
    figure = page.locator("#map dra-figure[data-ready]")
    expect(figure.locator(".figure-plot")).to_contain_text("50 / 100")

    figure.get_by_role("button", name="Table").click()
    rows = figure.get_by_role("row").filter(has_text="research/notebook-0")
    expect(rows).to_contain_text(["memory: 7.8 GiB", "cores: 30", "slots: 1"])

    figure.locator(".figure-holders").get_by_role("button", name="notebook-0").click()
    assert "notebook-0" in page.url


def test_a_run_gives_one_pod_a_card_and_tells_the_other_why_not(page):
    page.goto("/clusters/demo/")
    page.get_by_role("button", name="Run", exact=True).click()
    page.wait_for_url("**/runs/**")
    expect(page.get_by_role("row", name="research/notebook-2").first).to_contain_text("card 2")
    expect(page.get_by_role("row", name="research/summarise-0")).to_contain_text("4/4 CardInsufficientMemory")
