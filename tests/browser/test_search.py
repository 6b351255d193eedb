import pytest
from playwright.sync_api import expect


def test_the_keyboard_alone_finds_who_holds_gpu_3_on_a_node(page):
    page.goto("/clusters/demo/lint/")
    page.keyboard.press("/")
    page.keyboard.type("h100-b gpu 3")
    expect(page.locator("#suggestions .hit").first).to_contain_text("gpu-3 on h100-b")
    expect(page.locator("#suggestions")).to_contain_text("Held by research/llm-1")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#holders").get_by_role("button", pressed=True)).to_have_text("research/llm-1")


@pytest.mark.parametrize("width", [375, 1280])
def test_enter_opens_the_results_at_an_address_that_can_be_shared(open_page, demo_server, width):
    page = open_page(demo_server, viewport={"width": width, "height": 740})
    page.goto("/clusters/demo/")
    page.get_by_label("Find a node, pod, claim or device").click()
    page.keyboard.type("GPU-a10-1\n")
    page.wait_for_url("/clusters/demo/search/?q=GPU-a10-1")
    expect(page.locator("#results")).to_contain_text("Held by research/embed-0")


def test_the_sign_in_link_of_a_server_that_was_given_a_cluster_opens_its_causes(open_page, demo_server):
    page = open_page(demo_server, signed_in=False)
    page.goto(demo_server.new_sign_in_link())
    expect(page.locator("#pending")).to_contain_text("There is no DeviceClass gpu.amd.com")
