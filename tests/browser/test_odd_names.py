"""Names with markup in them, and the longest that Kubernetes allows, stay text and stay within the page."""

import json
from urllib.parse import quote

import yaml

from dra_web.demo_files import OBJECTS
from tests.browser.test_every_page import IS_SETTLED, OVERFLOW, TEXT_FAULTS, UNFOLD

MARKUP = "<b id=injected>'&amp;"
NODE, POD = f"h100-a{MARKUP}".ljust(253, "w"), f"pair{MARKUP}".ljust(253, "w")
RENAMED = {
    "h100-a": NODE,
    "pair-one-root": POD,
    "latecomer": f"late{MARKUP}".ljust(200, "w"),
    "rack-1": MARKUP.ljust(63, "w"),
    "ConnectX-7": MARKUP.ljust(64, "w"),
}
PAGES = ["", "nodes/", "pods/", "claims/", "groups/", f"nodes/{quote(NODE)}/", f"pods/research/{quote(POD)}/"]


def renamed_demo():
    documents = [each for path in sorted(OBJECTS.iterdir()) for each in yaml.safe_load_all(path.read_text())]
    text = "\n---\n".join(map(json.dumps, filter(None, documents)))
    for name, odd_name in RENAMED.items():
        text = text.replace(name, odd_name)
    return text.encode()


def test_odd_names_stay_text_and_break_no_layout(page, demo_server):
    assert demo_server.upload("odd", renamed_demo()).status == 201
    for address in PAGES:
        assert page.goto(f"/clusters/odd/{address}").ok
        page.wait_for_function(IS_SETTLED)
        page.evaluate(UNFOLD)
        assert MARKUP in page.locator("main").inner_text(), address
        assert page.locator("#injected").count() == 0, address
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 900})
            assert (page.evaluate(OVERFLOW), page.evaluate(TEXT_FAULTS)) == (0, []), (address, width)
