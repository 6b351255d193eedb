from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from dra_web.accounts import credentials
from dra_web.accounts.models import SignInLink, Token


def with_token(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


def test_deleting_a_cluster_takes_an_admin(cluster, operator, admin):
    assert [client.delete("/api/v1/clusters/lab/").status_code for client in (operator, admin)] == [403, 204]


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
