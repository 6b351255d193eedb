import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from allocator.model.base import to_plain
from tests.builders import device, node, resource_slice
from tests.hardware import many_slices

H100 = "/clusters/demo/nodes/h100-a/"

# The middle of the cell whose row starts with a name, on the screen.
CELL = """(figure, name) => {
  const row = figure.rows.findIndex(({ values }) => values[0] === name);
  const { data, layout } = figure.plot;
  const trace = data.find((trace) => !trace.text && trace.customdata?.flat().includes(row));
  let x, y;
  if (trace.type === "bar") {
    const i = trace.customdata.indexOf(row);
    [x, y] = [trace.x[i] + trace.width[i] / 2, trace.base[i] + trace.y[i] / 2];
  } else {
    const j = trace.customdata.findIndex((line) => line.includes(row));
    const i = trace.customdata[j].indexOf(row);
    [x, y] = [(trace.x[i] + trace.x[i + 1]) / 2, (trace.y[j] + trace.y[j + 1]) / 2];
  }
  const scale = layout.width / (layout.xaxis.range[1] + 1);
  figure.plot.scrollTop = y * scale - 50;
  scrollBy(0, figure.plot.getBoundingClientRect().top + y * scale - figure.plot.scrollTop - 300);
  const { left, top } = figure.querySelector(".main-svg").getBoundingClientRect();
  return [left + (x + 1) * scale, top + (y + 1) * scale];
}"""
# The names of the cells that are drawn with a heavy outline.
LIT = """(figure) => figure.plot.data.flatMap(({ customdata, marker }) =>
  Array.isArray(marker?.line.width) ? customdata.filter((_, i) => marker.line.width[i] > 1) : []
).map((row) => figure.rows[row].values[0])"""
# Labels that leave the picture, or lie across the edge of a box or on each other, as the browser set them.
MISFITS = """(figure) => {
  const boxes = [...figure.querySelectorAll(".main-svg, .barlayer path")].map((path) => path.getBoundingClientRect());
  const labels = [...figure.querySelectorAll(".textpoint text")].map((t) => [t.textContent, t.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
  const holds = (a, b) => a.left < b.left + 1 && b.right < a.right + 1 && a.top < b.top + 1 && b.bottom < a.bottom + 1;
  return labels.filter(([, at]) =>
    boxes.some((box) => meet(box, at) && !holds(box, at)) || labels.some(([, other]) => other !== at && meet(other, at))
  ).map(([text]) => text);
}"""


def figure(page, name="map"):
    found = page.locator(f"dra-figure[data-name={name}][data-ready]")
    expect(found).to_be_visible()
    return found


def rows_of(drawn):
    return drawn.evaluate("figure => figure.rows")


def upload_objects(server, cluster, objects):
    items = [{"apiVersion": item.API_VERSION, "kind": item.KIND} | to_plain(item) for item in objects]
    assert server.upload(cluster, json.dumps({"kind": "List", "items": items}).encode()).status == 201


@pytest.mark.parametrize("prefix", ["CPU ", "gpu-"])
def test_hovering_names_a_cpu_or_device_and_its_holder(page, prefix):
    page.goto(H100)
    drawn = figure(page)
    row = next(row for row in rows_of(drawn) if row["holders"] and row["values"][0].startswith(prefix))
    page.mouse.move(*drawn.evaluate(CELL, row["values"][0]))
    tip = drawn.get_by_role("tooltip")
    expect(tip.locator("b")).to_have_text(row["values"][0])
    expect(tip).to_contain_text(row["holders"][0])
    page.mouse.move(5, 5)
    expect(tip).to_be_hidden()


def test_choosing_a_pod_lights_up_all_that_it_holds_and_the_url_keeps_it(page):
    page.goto(H100)
    drawn = figure(page)
    rows = rows_of(drawn)
    gpu = next(row for row in rows if row["holders"] and row["values"][0].startswith("gpu-"))
    pod = gpu["holders"][0]
    held = sorted(row["values"][0] for row in rows if pod in row["holders"])
    page.mouse.click(*drawn.evaluate(CELL, gpu["values"][0]))
    expect(page.locator("#holders").get_by_role("button", name=pod, exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
    assert sorted(drawn.evaluate(LIT)) == held
    assert gpu["values"][0] in figure(page, "slices").evaluate(LIT)
    page.reload()
    assert sorted(figure(page).evaluate(LIT)) == held
    page.keyboard.press("Escape")
    assert (figure(page).evaluate(LIT), "pod=" in page.url) == ([], False)


def test_the_map_downloads_as_svg_and_opens_as_a_table(page):
    page.goto(H100)
    drawn = figure(page)
    with page.expect_download() as download:
        drawn.get_by_role("button", name="SVG").click()
    assert download.value.suggested_filename == "map-of-h100-a.svg"
    svg = Path(download.value.path()).read_text()
    assert {"Socket 1", "gpu-0", "Free"} <= set(ElementTree.fromstring(svg).itertext())
    assert "var(--" not in svg
    drawn.get_by_role("button", name="Table").click()
    expect(drawn.locator("tbody tr")).to_have_count(len(rows_of(drawn)))


@pytest.mark.parametrize(("name", "width"), [("h100-a", 1440), ("h100-a", 360), ("a100-mig-a", 1024)])
def test_labels_fit_and_the_page_does_not_scroll_sideways(open_page, demo_server, name, width):
    page = open_page(demo_server, viewport={"width": width, "height": 800})
    page.goto(f"/clusters/demo/nodes/{name}/")
    assert [figure(page, each).evaluate(MISFITS) for each in ("map", "slices")] == [[], []]
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_figures_follow_the_theme(page):
    page.goto(H100)
    box = figure(page).locator(".barlayer path").first
    light = box.evaluate("path => getComputedStyle(path).fill")
    page.locator("[data-theme-toggle]").click()
    expect(box).not_to_have_css("fill", light)


def test_4096_devices_can_be_hovered_and_coloured_by_an_attribute(page, demo_server):
    upload_objects(demo_server, "many-devices", many_slices(32))
    page.goto("/clusters/many-devices/nodes/a/")
    figure(page, "slices")
    page.get_by_label("Colour by").select_option("index")
    expect(page.locator("#slices .figure-legend")).to_contain_text("127")
    assert "colour=index" in page.url
    strip = figure(page, "slices")
    page.mouse.move(*strip.evaluate(CELL, "d31-127"))
    expect(strip.get_by_role("tooltip")).to_contain_text("#4096")


def test_markup_in_an_attribute_stays_text(page, demo_server):
    model = "<i>&amp;</script>"
    upload_objects(demo_server, "markup", [resource_slice("a", [device("x", model=model)])])
    page.goto("/clusters/markup/nodes/a/")
    drawn = figure(page)
    assert model in drawn.locator(".textpoint text").all_text_contents()
    page.mouse.move(*drawn.evaluate(CELL, "x"))
    expect(drawn.get_by_role("tooltip")).to_contain_text(model)


def test_a_cell_of_the_fleet_leads_to_its_node(page):
    page.goto("/clusters/demo/")
    page.mouse.click(*figure(page, "fleet").evaluate(CELL, "h100-b"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("h100-b")


def test_a_large_fleet_opens_group_by_group_with_the_keyboard_alone(page, demo_server):
    nodes = [node(f"n{number}", {"rack": f"rack-{number // 10}"}) for number in range(1010)]
    upload_objects(demo_server, "large", nodes)
    page.goto("/clusters/large/")
    for name, rows in (("rack-0", 101), ("n0", 10)):
        fleet = figure(page, "fleet")
        assert fleet.evaluate(MISFITS) == []
        fleet.get_by_role("button", name="Table").press("Enter")
        expect(fleet.locator("tbody tr")).to_have_count(rows)
        for _ in ("SVG", "the table", "its first link"):
            page.keyboard.press("Tab")
        expect(fleet.get_by_role("link", name=name, exact=True)).to_be_focused()
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("n0")
