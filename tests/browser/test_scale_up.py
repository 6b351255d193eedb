from playwright.sync_api import expect

from tests.allocator.analysis.scaling.plans import BASICS, full_node, wanting
from tests.dra_web.files import manifest


def test_a_limit_is_set_and_the_plan_is_capped_and_says_why(page, demo_server):
    demo_server.api("clusters/", {"name": "growing"})
    demo_server.upload("growing", manifest(*BASICS, *full_node("a"), *wanting(8, 8, 8)))
    page.goto("/clusters/growing/scale-up/")
    page.get_by_label("Copy of node").fill("a")
    page.get_by_role("button", name="Add group").click()
    expect(page.locator("#summary")).to_contain_text("Add 3 nodes")

    page.locator("#uncovered").get_by_role("link", name="Set a limit").click()
    page.get_by_label("Maximum", exact=True).fill("24")
    page.get_by_label("Name", exact=True).fill("cards")
    page.get_by_role("button", name="Add limit").click()
    expect(page.locator("#limits tbody tr")).to_contain_text("8 +16 24 Caps the plan")
    expect(page.locator("#uncovered")).to_be_hidden()

    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#summary")).to_contain_text("Add 2 nodes: 2 of a. 2 of 3 pending pods placed")
    waiting = page.locator("#verdicts tbody tr").first
    expect(waiting).to_contain_text("Limit reached")
    expect(waiting).to_contain_text("cards allows 24 cards. A maximum of 32 would admit it.")

    page.get_by_role("link", name="Edit the policy").click()
    page.get_by_label("Maximum of cards").fill("32")
    page.keyboard.press("Enter")
    expect(page.locator("#summary")).to_contain_text("3 of 3 pending pods placed")
    page.get_by_role("link", name="See the plan").click()
    page.get_by_role("button", name="Simulate with these nodes").click()
    expect(page.get_by_role("row", name="default/p2")).to_contain_text("a-new-3")
