from playwright.sync_api import expect

from dra_web.demo_files import OBJECTS


def test_a_search_and_a_grouping_survive_in_the_address(page):
    page.goto("/clusters/demo/")
    page.get_by_label("Group by").select_option("topology.kubernetes.io/zone")
    page.get_by_role("searchbox").fill("node.kubernetes.io/instance-type=dpdk")
    for _ in ("as typed", "as shared"):
        expect(page.locator("#results tbody th")).to_have_text(["dpdk-a", "dpdk-b"])
        expect(page.locator("#fleet dra-figure[data-ready]")).to_contain_text("west-b")
        page.reload()


def test_verdicts_are_filtered_and_lead_to_the_placement(page):
    page.goto("/clusters/demo/")
    page.get_by_label("Run options").click()
    page.get_by_label("DRADeviceTaints", exact=True).check()
    page.get_by_role("button", name="Run with these options").click()
    page.get_by_role("navigation", name="Verdict").get_by_role("link", name="Placed").click()
    page.get_by_role("searchbox").fill("transcode")
    expect(page.locator("#results tbody th")).to_have_text(["serving/transcode-1"])
    page.locator("#results").get_by_role("link", name="l4-a").click()
    expect(page.locator("#placement h2")).to_have_text("Placement on l4-a")


def test_the_theme_follows_the_system_until_it_is_switched(open_page, demo_server):
    page = open_page(demo_server, color_scheme="dark")
    page.goto("/")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.get_by_role("button", name="Switch between light and dark").press("Enter")
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_a_command_is_copied_whole(open_page, demo_server):
    page = open_page(demo_server, permissions=["clipboard-read", "clipboard-write"])
    page.goto("/new/")
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == page.locator(".command pre").first.inner_text()


def test_every_tab_is_in_view_on_a_phone(open_page, demo_server):
    page = open_page(demo_server, viewport={"width": 320, "height": 640})
    page.goto("/clusters/demo/what-if/capacity/")
    expect(page.locator(".masthead [aria-current]")).to_have_text(["What-if", "Capacity"])
    for link in page.locator(".tabs a, .subtabs a").all():
        expect(link).to_be_in_viewport(ratio=0.99)


def test_the_overview_leads_to_a_pods_fixes_in_one_click(page):
    page.goto("/clusters/demo/")
    page.locator("#pending").get_by_role("row", name="research/six-gpus").get_by_role("link", name="fixes").click()
    expect(page.get_by_role("button", name="Try this fix").first).to_be_visible()


def test_an_empty_cluster_takes_its_first_upload_on_the_overview(page, demo_server):
    demo_server.api("clusters/", {"name": "blank"})
    page.goto("/clusters/blank/")
    page.set_input_files("[name=file]", OBJECTS / "training.yaml")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("region", name="Devices")).to_contain_text("H100")
