from playwright.sync_api import expect


def test_an_admin_adds_a_user_who_makes_and_revokes_a_token(page, open_page, demo_server):
    page.goto("/")
    page.get_by_role("link", name="Account").click()
    page.get_by_role("link", name="Users").click()
    page.get_by_label("Name").fill("ada")
    page.get_by_role("button", name="Add the user").click()

    ada = open_page(demo_server, signed_in=False, viewport={"width": 375, "height": 700})
    ada.goto(page.locator("#secret pre").inner_text())
    for field in ada.locator("input[type=password]").all():
        field.fill("tulip-anvil-93")
    ada.get_by_role("button", name="Set the password").click()
    ada.get_by_role("link", name="Tokens").click()
    ada.get_by_label("Name").fill("reports")
    ada.get_by_role("button", name="Make a token").click()
    headers = {"Authorization": f"Bearer {ada.locator('#secret pre').inner_text()}"}
    assert ada.evaluate("document.documentElement.scrollWidth") <= 375
    assert demo_server.request("/metrics", headers=headers).status == 200
    ada.get_by_role("button", name="Revoke reports").click()
    expect(ada.get_by_role("status")).to_have_text("Revoked reports.")
    assert demo_server.request("/metrics", headers=headers).status == 401

    page.goto("/activity/")
    page.get_by_label("Every action").select_option("revoked")
    expect(page.locator("#results tbody tr")).to_contain_text(["token reports of ada"])
