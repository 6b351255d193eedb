import os

import pytest
from playwright.sync_api import expect

from tests.browser.test_main_job import DEMO

DUMP = DEMO / "cluster/training.yaml"


@pytest.mark.parametrize(
    ("name", "address"), [("up-a", "/new/"), ("up-b", "/clusters/up-b/"), ("up-c", "/clusters/up-c/upload/")]
)
def test_a_refused_upload_keeps_its_files_and_the_bad_one_can_be_left_out(page, demo_server, tmp_path, name, address):
    broken = tmp_path / "<b>broken.yaml"
    broken.write_text("kind: Pod\nmetadata: [\n")
    if address != "/new/":
        demo_server.api("clusters/", {"name": name})
    page.goto(address)
    if address == "/new/":
        page.get_by_label("Cluster name").fill(name)
    page.set_input_files("[name=file]", DUMP)
    page.set_input_files("[name=file]", broken)
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was stored. <b>broken.yaml: line")
    expect(page.get_by_label("Chosen files").get_by_role("listitem")).to_have_text([DUMP.name, broken.name])

    page.get_by_role("button", name="Leave out <b>broken.yaml").click()
    page.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("main > .notice")).to_contain_text("2 Nodes")
    assert page.url.endswith(f"/clusters/{name}/")


def test_a_file_that_is_mended_after_a_refusal_is_chosen_again_alone(page, tmp_path):
    mended = tmp_path / "mended.yaml"
    mended.write_text("kind: Pod\nmetadata: [\n")
    os.utime(mended, (10**9, 10**9))  # Chromium overlooks a change within the same second.
    page.goto("/new/")
    page.get_by_label("Cluster name").fill("mended")
    page.set_input_files("[name=file]", [DUMP, mended])
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("mended.yaml: line")

    mended.write_text("{apiVersion: v1, kind: Node, metadata: {name: third}}")
    page.get_by_role("button", name="Upload").click()  # Chromium will not send a file that has changed.
    expect(page.get_by_role("alert").last).to_contain_text("choose it again")
    page.set_input_files("[name=file]", mended)
    page.get_by_role("button", name="Upload").click()
    expect(page.locator("main > .notice")).to_contain_text("3 Nodes")
    page.faults.clear()
