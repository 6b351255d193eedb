"""What holds for every page, with nobody having to list a new one."""

from pathlib import Path

from axe_playwright_python.sync_playwright import Axe

from tests.browser.crawling import find_pages

# Pages that look unlike the first of their route.
KNOWN = ["/clusters/demo/search/?q=0", *(f"/clusters/demo/nodes/{name}/" for name in ("h100-b", "a100-mig-a"))]
KNOWN += ["/clusters/demo/groups/?group=training/latecomer", "/clusters/demo/pods/research/pair-one-root/"]
KNOWN += ["/clusters/empty/", "/clusters/empty/pods/", "/clusters/demo/pods/", "/clusters/demo/claims/"]
RUNS = {
    "simulate": {},
    "lint": {},
    "capacity": {"pod": "research/llm-0"},
    "assign": {"node": "dpdk-a", "count": 8},
    "compare": {"orderings": ["kubernetes", "smallest-fit"]},
    "scale-up": {},
    "what-ifs": {"whatIfs": [{"drainNodes": ["h100-a"]}]},
}
SCREENS = {"light": {"width": 1280, "height": 800}, "dark": {"width": 375, "height": 740}}
AXE = Axe()
TEXT_FAULTS = Path(__file__).with_name("text_faults.js").read_text()

IS_SETTLED = """() => !document.querySelector(
    'dra-figure:not([data-ready]), .htmx-request, .htmx-settling, [hx-trigger*=run-ended], [hx-trigger^="load delay"]'
)"""
UNFOLD = """() => {
    for (const details of document.querySelectorAll('details')) details.open = true;
    for (const button of document.querySelectorAll('dra-figure [data-table]')) button.click();
}"""
FIGURES_WITHOUT_A_TABLE = """() => [...document.querySelectorAll('.js-plotly-plot, canvas')]
    .filter((plot) => !plot.closest('dra-figure')?.querySelector('.figure-table tbody tr')).length"""
OVERFLOW = """async () => {
    for (const _ of 'abc') await new Promise(requestAnimationFrame);
    return document.documentElement.scrollWidth - innerWidth;
}"""


def faults_of(page, address):
    page.set_viewport_size(SCREENS["light"])
    page.goto(address)
    page.wait_for_function(IS_SETTLED)
    page.evaluate(UNFOLD)
    if page.evaluate(FIGURES_WITHOUT_A_TABLE):
        yield "a figure has no table"
    for theme, size in SCREENS.items():
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size(size)
        if (pixels := page.evaluate(OVERFLOW)) > 0:
            yield f"{pixels} px wider than {size['width']}"
        yield from (f"at {size['width']}: {fault}" for fault in page.evaluate(TEXT_FAULTS))
        for found in AXE.run(page).response["violations"]:
            if found["impact"] in ("serious", "critical"):
                yield f"{theme}: {found['id']} at {[node['target'][0] for node in found['nodes'][:3]]}"
    yield from page.faults
    page.faults.clear()


def test_every_page_is_accessible_fits_a_phone_and_has_a_table_behind_each_figure(start_server, open_page):
    server = start_server("--demo")
    assert {server.run("demo", kind, **options)["status"] for kind, options in RUNS.items()} == {"finished"}
    drain = server.api("clusters/demo/runs/", {"kind": "simulate", "what_if": {"drainNodes": ["h100-a"]}})
    assert server.wait_for_run(drain.json["id"])["status"] == "finished"
    server.api("clusters/", {"name": "empty"})
    page = open_page(server, reduced_motion="reduce")
    addresses = find_pages(server, page.request, "demo", KNOWN)
    assert {"/new/", "/sign-in/", "/clusters/demo/delete/", "/clusters/demo/what-if/selector/"} <= set(addresses)
    faults = [f"{address}: {fault}" for address in addresses for fault in faults_of(page, address)]
    assert not faults, "\n".join(faults)


def test_the_checks_notice_a_page_that_fails_them(page):
    markup = '<html lang="en"><title>x</title><p style="color: #eee; width: 900px">Faint</p><canvas></canvas>'
    markup += '<p style="width: 20px; overflow: hidden">Truncated</p><p>Under</p><p style="margin-top: -2em">Over</p>'
    page.route("/faulty/", lambda route: route.fulfill(content_type="text/html", body=markup))
    faults = " ".join(faults_of(page, "/faulty/"))
    expected = ("no table", "wider than 375", "color-contrast", '"Truncated" is cut off', "overlaps")
    assert all(part in faults for part in expected), faults
