"""From pressing Run on the demo to the verdicts on the screen, in Chromium against a real `serve --demo`."""

import shutil
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.benchmarks.measuring import Figure
from tests.servers import running_server

PRESSES = 9

# Both times are taken in the page, so that the test driver's own round trips do not count. The second is taken
# after the frame that shows the verdicts has been painted.
_STOPWATCH = """
addEventListener("click", () => sessionStorage.setItem("pressed", Date.now()), true);
new MutationObserver((_changes, observer) => {
  if (!document.querySelector("#verdicts tbody tr")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => (window.waited = Date.now() - sessionStorage.getItem("pressed"))));
}).observe(document, { childList: true, subtree: true });
"""


def press_run(page):
    """Returns the seconds until the verdicts show. It starts on an overview that has finished drawing."""
    page.goto("/clusters/demo/")
    page.locator("dra-figure[data-ready]").first.wait_for()
    page.wait_for_load_state("networkidle")
    page.get_by_role("button", name="Run", exact=True).click()
    return page.wait_for_function("() => window.waited", polling=100).json_value() / 1000


def run(seed):
    with TemporaryDirectory() as folder, running_server(Path(folder), "--demo") as server, sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=server.url, viewport={"width": 1280, "height": 900})
        page.add_init_script(_STOPWATCH)
        page.goto(server.sign_in_link)
        first, *later = [press_run(page) for _ in range(PRESSES)]
        runs = server.api("runs/?kind=simulate&author=admin").json["results"]
    assert [each["status"] for each in runs] == ["finished"] * PRESSES
    yield Figure("The first press after the server starts (wall time)", first, "s", at_most=0.5)
    yield Figure("Later presses: the median", median(later), "s", at_most=0.5)
    yield Figure("Later presses: the slowest", max(later), "s", at_most=0.5)
