import re
from datetime import timedelta
from html import unescape

import pytest
from axes.models import AccessAttempt
from django.test import Client
from django.utils import timezone

from dra_web.accounts.credentials import create_sign_in_path, create_token
from dra_web.accounts.models import Role, Token, User

PASSWORD = "tulip-anvil-93"
NEW_PASSWORD = {"new_password1": PASSWORD, "new_password2": PASSWORD}


@pytest.fixture(autouse=True)
def _quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def shown_once(response):
    assert "no-store" in response["Cache-Control"]
    return unescape(re.search(r"<pre>(.*?)</pre>", response.text)[1])


def bearer(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


def is_in(client):
    return client.get("/api/v1/clusters/").status_code == 200


def sign_in(name, password):
    return Client().post("/sign-in/", {"username": name, "password": password}).status_code


@pytest.mark.parametrize(("read_only", "days", "status"), [("yes", 7, 403), ("no", 0, 201)])
def test_a_token_is_made_shown_once_and_revoked(operator, read_only, days, status):
    secret = shown_once(operator.post("/account/tokens/", {"name": "ci", "read_only": read_only, "lifetime": days}))
    token = Token.objects.get()
    assert (token.expires and round((token.expires - timezone.now()) / timedelta(1))) == (days or None)
    assert bearer(secret).post("/api/v1/clusters/", {"name": "x"}).status_code == status
    assert secret not in operator.get("/account/tokens/").text
    operator.post(f"/account/tokens/{token.pk}/revoke/")
    assert not is_in(bearer(secret))


def test_only_an_admin_revokes_another_persons_token(viewer, operator, admin):
    secret = create_token(viewer.user, "ci")
    path = f"/account/tokens/{Token.objects.get().pk}/revoke/"
    assert (operator.post(path).status_code, is_in(bearer(secret))) == (404, True)
    assert (admin.post(path).status_code, is_in(bearer(secret))) == (302, False)


@pytest.mark.parametrize("path", ["/account/tokens/", "/account/password/", "/users/"])
def test_a_token_cannot_be_traded_for_more(admin, path):
    assert bearer(create_token(admin.user, "ci")).post(path).status_code == 403


def test_a_new_user_follows_a_link_and_chooses_a_password(admin):
    link, ada = shown_once(admin.post("/users/", {"username": "ada", "role": Role.OPERATOR})), Client()
    assert ada.get(link).headers["Location"] == "/account/password/"
    ada.post("/account/password/", NEW_PASSWORD)
    assert (is_in(ada), sign_in("ada", PASSWORD), User.objects.get(username="ada").role) == (True, 302, Role.OPERATOR)
    assert "This field is required" in ada.post("/account/password/", NEW_PASSWORD).text


def test_a_change_of_role_or_state_holds_at_once(admin, operator):
    path = f"/users/{operator.user.pk}/"
    admin.post(path, {"role": Role.VIEWER, "is_active": "on"})
    assert (is_in(operator), operator.post("/demo/").status_code) == (True, 403)
    admin.post(path, {"role": Role.VIEWER})
    assert not is_in(operator)


def test_a_reset_ends_the_password_and_the_sessions(admin, viewer):
    viewer.post("/account/password/", NEW_PASSWORD)
    link = shown_once(admin.post(f"/users/{viewer.user.pk}/reset/"))
    assert (is_in(viewer), sign_in("viewer", PASSWORD)) == (False, 200)
    viewer.get(link)
    assert is_in(viewer)


def test_a_reset_ends_the_links_that_were_given_before(admin, viewer, client):
    sent_astray = create_sign_in_path(viewer.user)
    admin.post(f"/users/{viewer.user.pk}/reset/")
    client.get(sent_astray)
    assert not is_in(client)


def test_an_admin_cannot_lock_themselves_out(admin):
    admin.post(f"/users/{admin.user.pk}/", {"role": Role.VIEWER})
    assert admin.get("/users/").status_code == 200


def test_guessing_locks_one_name_for_a_while_but_not_its_links(db):
    ada, _grace = (User.objects.create_user(name, password=PASSWORD) for name in ("ada", "grace"))
    assert [sign_in("ada", f"guess-{n}") for n in range(5)] == [200, 200, 200, 200, 429]
    assert (sign_in("ada", PASSWORD), sign_in("grace", PASSWORD)) == (429, 302)
    assert "guess-" not in str(list(AccessAttempt.objects.values()))
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=6))
    assert sign_in("ada", PASSWORD) == 302

    assert [sign_in("ada", "guess") for _ in range(5)][-1] == 429
    (browser := Client()).get(create_sign_in_path(ada))
    assert is_in(browser)
