import os
import subprocess
from ipaddress import ip_network

import pytest
from django.test import Client

from dra_web.accounts.credentials import owner
from dra_web.accounts.models import Role, User
from tests.servers import DRA_WEB

HEADER = "X-Forwarded-User"


@pytest.fixture
def proxy(settings, db):
    settings.PROXY_USER_HEADER, settings.PROXY_ADDRESSES = HEADER, [ip_network("127.0.0.2")]


def status(name, peer="127.0.0.2", client=None):
    headers = {HEADER: name, "X-Forwarded-For": "127.0.0.2"}
    return (client or Client()).get("/api/v1/clusters/", headers=headers, REMOTE_ADDR=peer).status_code


def test_the_header_means_nothing_by_default(viewer):
    assert status("viewer", "127.0.0.1") == 401


@pytest.mark.parametrize("peer", ["127.0.0.2", "::ffff:127.0.0.2"])
def test_the_proxy_lets_a_newcomer_in_as_a_viewer_for_one_request(proxy, client, peer):
    assert status("ada@example.com", peer, client) == 200
    assert User.objects.get().role == Role.VIEWER
    assert client.get("/api/v1/clusters/").status_code == 401


def test_nobody_else_is_believed(proxy):
    assert (status("ada", "127.0.0.1"), status("ada", ""), User.objects.count()) == (401, 401, 0)


@pytest.mark.parametrize("name", ["admin", "gone", "ada,grace", "a" * 200])
def test_some_names_are_never_let_in(proxy, name):
    owner()
    User.objects.create(username="gone", is_active=False)
    assert (status(name), User.objects.count()) == (401, 2)


def test_a_write_through_the_proxy_needs_a_csrf_token(proxy, operator):
    for is_checked, expected in [(True, 403), (False, 201)]:
        client = Client(enforce_csrf_checks=is_checked, headers={HEADER: "operator"}, REMOTE_ADDR="127.0.0.2")
        assert client.post("/api/v1/clusters/", {"name": "x"}).status_code == expected


@pytest.mark.parametrize("addresses", ["", "0.0.0.0/0", "the-proxy"])
def test_the_header_cannot_be_turned_on_for_everyone(addresses):
    given = {"DRA_WEB_PROXY_USER_HEADER": HEADER, "DRA_WEB_PROXY_ADDRESSES": addresses}
    refused = subprocess.run([*DRA_WEB, "token", "list"], env=os.environ | given, capture_output=True, text=True)
    assert (refused.returncode, "DRA_WEB_PROXY_ADDRESSES" in refused.stderr) == (2, True)


def test_a_look_alike_header_does_not_pass_the_web_server(start_server):
    """WSGI spells both the same, and a proxy clears only the one that it sets."""
    given = {"DRA_WEB_PROXY_USER_HEADER": HEADER, "DRA_WEB_PROXY_ADDRESSES": "127.0.0.1"}
    server = start_server("--workers", 0, environment=given)
    answers = [server.request("/api/v1/clusters/", headers={name: "ada"}) for name in (HEADER, "X_Forwarded_User")]
    assert [answer.status for answer in answers] == [200, 401]
