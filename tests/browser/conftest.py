"""The system's Chromium on a real server. A console error or a request to another host fails the test."""

import shutil
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.servers import running_server

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def demo_server(browser, tmp_path_factory):
    """Shared, so a test that uploads should make a cluster of its own."""
    with running_server(tmp_path_factory.mktemp("demo"), "--demo") as server:
        yield server


@cache
def _session_of(browser, server):
    context = browser.new_context()
    context.request.get(server.new_sign_in_link())
    state = context.storage_state()
    context.close()
    return state


def _is_fault(message):
    """htmx logs a request that is cut short, as when a link is followed. One that fails is logged in other words."""
    return message.type == "error" and not message.text.startswith(("htmx:afterRequest", "htmx:sendAbort"))


@pytest.fixture
def open_page(browser, start_server):  # So that pages close before a test's own servers stop.
    """Call it with a server, and any options of a browser context. `page.goto` then takes a path.

    `page.faults` lists what went wrong; a test that provokes a refusal takes it out.
    """
    pages = []

    def open_one(server, *, signed_in=True, **options):
        defaults = {"base_url": server.url, "viewport": {"width": 1280, "height": 900}}
        state = _session_of(browser, server) if signed_in else None
        page = browser.new_context(storage_state=state, **defaults | options).new_page()
        faults = page.faults = []
        own = (f"{server.url}/", f"blob:{server.url}/", "data:")
        page.on("console", lambda message: _is_fault(message) and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(f"requested {request.url}"))
        pages.append(page)
        return page

    yield open_one
    for page in pages:
        page.context.close()
    assert [fault for page in pages for fault in page.faults] == []


@pytest.fixture
def page(open_page, demo_server):
    """Signed in to the server that has the demo."""
    return open_page(demo_server)
