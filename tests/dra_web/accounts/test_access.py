import re
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from dra_web.accounts import credentials
from dra_web.accounts.models import SignInLink, Token

PUBLIC = {"/healthz", "/api/schema/", "/api/docs/", "/sign-in/", "/sign-in/1/", "/sign-out/"}
# These take a POST, but only to answer a question.
QUESTIONS = {"/clusters/1/what-if/selector/verdict/", "/api/v1/clusters/1/selector/"}


def every_path(patterns=None, prefix="/"):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub(r"<[^>]+>", "1", str(entry.pattern))
        yield from every_path(entry.url_patterns, path) if isinstance(entry, URLResolver) else [path]


def with_token(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


def test_a_stranger_gets_into_nothing(client, db):
    for path in set(every_path()) - PUBLIC:
        for response in (client.get(path), client.post(path)):
            assert response.status_code == 401 or response.headers["Location"].startswith("/sign-in/?next="), path


def test_a_viewer_and_a_read_only_token_change_nothing(viewer, admin):
    read_only = with_token(credentials.create_token(admin.user, "reader", read_only=True))
    for client in (viewer, read_only):
        assert client.get("/api/v1/clusters/").status_code == 200
        for path in set(every_path()) - PUBLIC - QUESTIONS:
            assert (client.post(path).status_code, client.delete(path).status_code) == (403, 403), path


def test_deleting_a_cluster_takes_an_admin(cluster, operator, admin):
    assert [client.delete("/api/v1/clusters/lab/").status_code for client in (operator, admin)] == [403, 204]


def test_a_session_needs_a_csrf_token(operator):
    operator.handler.enforce_csrf_checks = True
    assert operator.post("/api/v1/clusters/", {"name": "x"}).status_code == 403


def test_a_token_is_stored_only_as_a_hash(operator):
    secret = credentials.create_token(operator.user, "ci")
    assert secret not in str(Token.objects.values().get())


@pytest.mark.parametrize(
    "end",
    [
        lambda user: credentials.revoke_tokens(user, "ci"),
        lambda user: user.tokens.update(expires=timezone.now()),
        lambda user: type(user).objects.update(is_active=False),
    ],
    ids=["revoked", "expired", "user disabled"],
)
def test_a_token_stops_working(operator, end):
    client = with_token(credentials.create_token(operator.user, "ci", lifetime=timedelta(days=1)))
    assert client.get("/metrics").status_code == 200
    end(operator.user)
    assert client.get("/metrics").status_code == 401


@pytest.mark.parametrize(("expired", "statuses"), [(False, [200, 401]), (True, [401, 401])])
def test_a_sign_in_link_works_once_and_not_for_ever(db, expired, statuses):
    path = credentials.create_sign_in_path(credentials.owner())
    if expired:
        SignInLink.objects.update(expires=timezone.now())
    browsers = [Client(), Client()]
    for browser in browsers:
        browser.get(path)
    assert [browser.get("/api/v1/clusters/").status_code for browser in browsers] == statuses


def test_the_owner_has_no_password_to_guess(db):
    assert not credentials.owner().has_usable_password()


def test_an_unknown_host_name_is_refused_with_the_remedy(client):
    response = client.get("/healthz", headers={"Host": "other.test"})
    assert (response.status_code, "DRA_WEB_ALLOWED_HOSTS" in response.text) == (400, True)


def test_pages_may_run_only_the_servers_own_scripts(client):
    policy = client.get("/api/docs/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';")
    assert "script-src" not in policy
