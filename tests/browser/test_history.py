from playwright.sync_api import expect

from tests import builders as b
from tests.dra_web.files import manifest, small_cluster
from tests.dra_web.sync.fake_api import FakeApi, write_kubeconfig
from tests.servers import wait_for


def test_a_revision_is_compared_browsed_run_exported_and_imported(open_page, server, tmp_path):
    server.upload("before", manifest(*small_cluster()))
    server.upload("before", manifest(b.node("a", {"rack": "7"}), *b.running("big", "b", "gpu-0", "gpu-1")))
    page = open_page(server)
    page.goto("/clusters/before/")
    page.get_by_role("link", name="History").click()
    expect(page.locator("dra-figure[data-ready]")).to_contain_text("3 / 4 used")
    page.get_by_role("link", name="2 added, 1 changed").click()
    expect(page.locator("ins")).to_have_text('"7"')
    page.get_by_label("All kinds").select_option("Pod")
    expect(page.locator("#results tbody th")).to_have_text(["default/big"])

    page.get_by_label("Earlier revision").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    page.get_by_role("link", name="Browse this revision").click()
    expect(page.get_by_text("This is revision 1")).to_be_visible()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("row").filter(has_text="default/fits")).to_contain_text("Placed")

    page.goto("/new/")
    page.set_input_files("input[type=file]", tmp_path / "before-1.json.gz")
    page.fill("input[name=name]", "elsewhere")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".tile")).to_contain_text("1 / 4 GPUs used")


def test_an_open_page_tells_when_its_cluster_stops_being_live(open_page, server, tmp_path):
    with FakeApi() as fake:
        fake.put(*small_cluster())
        kubeconfig = write_kubeconfig(tmp_path / "kubeconfig", fake.url, {"token": fake.token})
        with server.spawn("sync", "--cluster", "followed", "--kubeconfig", kubeconfig) as sync:
            try:
                wait_for(lambda: server.api("clusters/followed/").json.get("revision"))
                page = open_page(server)
                page.goto("/clusters/followed/pods/")
                expect(page.locator("#freshness")).to_contain_text(f"In step with {fake.url} just now")
            finally:
                sync.terminate()
    expect(page.locator("#freshness")).to_contain_text("Not live. Sync was stopped.", timeout=15_000)
