from playwright.sync_api import expect


def test_what_ifs_are_compared_by_keyboard_and_one_is_seen_in_full(page):
    page.goto("/clusters/demo/what-if/")
    page.get_by_role("link", name="Side by side").click()
    page.get_by_label("Drain nodes in what-if 1").fill("h100-a")
    page.get_by_label("Add nodes in what-if 2").fill("h100-a=2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("row", name="Drain h100-a.")).to_contain_text("Newly pending")
    added = page.get_by_role("row", name="Add 2 nodes like h100-a.")
    expect(added).to_contain_text("Now placed")
    added.get_by_role("button", name="See in full").press("Enter")
    expect(page.get_by_role("row", name="research/six-gpus")).to_contain_text("h100-a-new-")
