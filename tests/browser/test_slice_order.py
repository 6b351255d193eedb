from pathlib import Path

import yaml
from playwright.sync_api import expect

from tests import builders as b
from tests.dra_web.files import manifest
from tests.hardware import many_slices

STRIP = "#slices dra-figure[data-ready]"


def test_trace_a_claim_change_the_order_and_export_it(page):
    page.goto("/clusters/demo/nodes/mixed-a/")
    page.get_by_label("Trace a claim").select_option("template:studio/preview")
    expect(page.locator("#trace")).to_contain_text("It takes gpu-0.")
    page.get_by_label("Order", exact=True).select_option("smallest-fit")
    expect(page.locator("#trace")).to_contain_text("It takes gpu-1.")
    page.reload()
    expect(page.locator("#trace")).to_contain_text("It takes gpu-1.")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export slices").click()
    [item] = yaml.safe_load(Path(download.value.path()).read_text())["items"]
    assert [device["name"] for device in item["spec"]["devices"]] == ["gpu-1", "gpu-3", "gpu-0", "gpu-2"]


def test_compare_orderings(page):
    page.goto("/clusters/demo/")
    page.get_by_role("link", name="What-if", exact=True).click()
    page.get_by_role("link", name="Slice order").click()
    page.get_by_role("button", name="Compare orderings").click()
    expect(page.locator("#comparison dra-figure[data-ready]")).to_contain_text("Capacity wasted")
    expect(page.locator("#differences")).to_contain_text("studio/render-1")


def test_thousands_of_marks_take_few_elements(page, demo_server):
    last = b.template("last", b.request(count=32, selector=f"device.attributes['{b.GPU}'].index == 127"))
    demo_server.api("clusters/", {"name": "marks"})
    demo_server.upload("marks", manifest(b.device_class(), *many_slices(32), last))
    page.goto("/clusters/marks/nodes/a/?claim=template:default/last")
    expect(page.locator("#trace")).to_contain_text("4,064 passed over")
    assert 32 < page.locator(STRIP).evaluate("figure => figure.querySelectorAll('svg path').length") < 500


def test_a_claim_alone_is_enough_to_compare_orderings_on(page, demo_server):
    demo_server.upload("claims-only", b"{apiVersion: v1, kind: Node, metadata: {name: a}}")
    page.goto("/clusters/claims-only/slice-order/")
    expect(page.get_by_role("heading", name="No pod is pending")).to_be_visible()

    demo_server.upload(
        "claims-only",
        b"{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: c},"
        b" spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}",
    )
    page.reload()
    page.get_by_role("button", name="Compare orderings").click()
    expect(page.locator("#summary")).to_contain_text("0 of 1 pod")
