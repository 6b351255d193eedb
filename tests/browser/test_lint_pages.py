from playwright.sync_api import expect


def test_the_cluster_page_leads_to_the_findings_which_can_be_searched(page):
    page.goto("/clusters/demo/")
    expect(page.locator("#lint")).to_contain_text("gpu.amd.com does not exist")
    page.locator("#lint footer a").click()
    page.get_by_role("searchbox").fill("selector_fails")
    expect(page.locator("#results")).not_to_contain_text("gpu.amd.com")
    expect(page.locator("#results")).to_contain_text("The nearest is productName")


def test_a_slip_is_pointed_out_as_one_types_and_its_correction_can_be_used_and_shared(page):
    page.goto("/clusters/demo/what-if/selector/")
    editor, verdict = page.get_by_label("Expression"), page.locator("#verdict")
    page.get_by_label("Device class").select_option("gpu.nvidia.com")
    editor.press_sequentially("device.attributes['gpu.nvidia.com'].productname ==")
    expect(verdict).to_contain_text("It does not compile")
    editor.press_sequentially(" 'NVIDIA L4'")
    expect(verdict).to_contain_text("The nearest is productName")
    page.get_by_role("button", name="Use this").click()
    expect(page.locator("#matches tbody th")).to_have_text(["l4-a"])
    page.reload()
    expect(editor).to_have_value("device.attributes['gpu.nvidia.com'].productName == 'NVIDIA L4'")
    expect(page.locator("#matches tbody th")).to_have_text(["l4-a"])


def test_picking_a_published_name_adds_a_clause_that_fails_on_no_other_driver(page):
    page.goto("/clusters/demo/what-if/selector/")
    page.get_by_role("button", name="productName").click()
    expect(page.locator("#clauses tbody tr")).to_have_count(2)
    expect(page.locator("#matches")).to_be_visible()
    expect(page.locator("#verdict .badge.bad")).to_have_count(0)


def test_a_finding_leads_to_its_object(page):
    page.goto("/clusters/demo/lint/")
    page.get_by_role("link", name="batch/missing-class").click()
    expect(page.locator("#results").get_by_role("rowheader")).to_have_text(["batch/missing-class"])
