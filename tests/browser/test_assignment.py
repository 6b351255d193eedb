from playwright.sync_api import expect


def test_two_sets_of_options_are_run_compared_and_stepped_through(page):
    page.goto("/clusters/demo/assign/?node=h100-a")
    page.get_by_label("Node", exact=True).select_option("dpdk-a")
    first, second = (page.get_by_role("group", name=f"Options {name}") for name in "AB")
    expect(first.get_by_label("full-pcpus-only")).to_be_checked()
    expect(second).to_be_hidden()

    page.get_by_label("CPUs or pods").fill("20")
    page.get_by_label("Compare with a second set").check()
    second.get_by_label("Topology policy").select_option("best-effort")
    page.get_by_role("button", name="Assign").click()

    first, second = (page.get_by_role("region", name=f"Options {name}") for name in "AB")
    expect(page.locator("#summary")).to_have_text("kubelet admits it only under options B.")
    expect(first.locator("header")).to_contain_text("Rejected")
    expect(second.locator("header")).to_contain_text("Admitted")
    expect(second.locator(".figures")).to_contain_text("NUMA nodes2")
    expect(second.locator(".differs")).to_have_text("policy best-effort")
    figure = second.locator("dra-figure[data-ready]")
    figure.get_by_label("Step", exact=True).fill("1")
    expect(figure.locator(".figure-stepper")).to_contain_text("1 of")

    page.get_by_role("link", name="Change and run again").click()
    expect(page.get_by_label("CPUs or pods")).to_have_value("20")
    expect(page.get_by_role("group", name="Options B").get_by_label("Topology policy")).to_have_value("best-effort")


def test_the_page_leads_with_what_the_second_set_changes(page):
    page.goto("/clusters/demo/assign/?node=dpdk-a")
    page.get_by_label("Compare with a second set").check()
    page.get_by_role("button", name="Assign").click()
    expect(page.locator("#summary")).to_contain_text("They pin the same CPUs.")

    page.get_by_role("link", name="Change and run again").click()
    page.get_by_role("group", name="Options B").get_by_label("prefer-align-cpus-by-uncorecache").check()
    page.get_by_role("button", name="Assign").click()
    expect(page.locator("#summary")).to_contain_text("B uses 1 L3 cache instead of 2.")
    expect(page.locator(".unlike")).to_have_text(["L3 caches2", "L3 caches1"])
