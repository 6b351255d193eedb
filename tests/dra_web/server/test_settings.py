"""Settings and account commands as an administrator types them."""

import os
import subprocess

import pytest

from allocator.model.errors import InputError
from dra_web import environment
from tests.servers import DRA_WEB


def dra_web(folder, *arguments, **variables):
    given = os.environ | {"DRA_WEB_DATA_DIR": str(folder), "DATABASE_URL": "", "REDIS_URL": ""} | variables
    return subprocess.run([*DRA_WEB, *arguments], env=given, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DRA_WEB_MAX_UPLOAD_MB", "1G"),
        ("DRA_WEB_WEB_PROCESSES", "0"),
        ("DRA_WEB_MAX_RUN_SECONDS", "10m"),
        ("DRA_WEB_STALE_RUN_SECONDS", "nan"),
        ("DRA_WEB_HTTPS", "ture"),
        ("DRA_WEB_LOG_LEVEL", "loud"),
        ("DRA_WEB_ALLOWED_HOSTS", "https://dra.example.com"),
        ("DRA_WEB_ALLOWED_HOSTS", "dra.example.com:8443"),
        ("DATABASE_URL", "dra.db"),
        ("DATABASE_URL", "postgres://dra:hunter2/x@127.0.0.1/dra"),
        ("REDIS_URL", "127.0.0.1:6379"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(name, value, tmp_path):
    refused = dra_web(tmp_path, "manage", "check", **{name: value})
    assert (refused.returncode, refused.stderr.startswith(f"Error: {name}: expected")) == (2, True), refused.stderr
    assert "hunter2" not in refused.stderr


def test_blanks_and_letter_case_do_not_matter(monkeypatch):
    for name, value in {"EMPTY": "", "FLAG": " True\r", "HOSTS": "a.example, [::1] b.example,"}.items():
        monkeypatch.setenv(name, value)
    assert (environment.whole_number("EMPTY", 7), environment.flag("FLAG")) == (7, True)
    assert environment.host_names("HOSTS") == ["a.example", "[::1]", "b.example"]


def test_a_database_address_may_escape_its_password(monkeypatch):
    monkeypatch.setenv("DATABASE", "postgresql://dra:a%2Fb%23@db:5433/dra?sslmode=require")
    found = environment.database("DATABASE")
    assert (found["PASSWORD"], found["PORT"], found["OPTIONS"]) == ("a/b#", 5433, {"sslmode": "require"})


def test_a_database_address_may_name_a_standby(monkeypatch):
    monkeypatch.setenv("DATABASE", "postgres://dra@first:5432,second:5433/dra")
    assert environment.database("DATABASE")["HOST"] == "first,second"


def test_an_account_can_be_made_before_the_first_start(tmp_path):
    assert dra_web(tmp_path, "manage", "adduser", "ada", "--role", "operator").returncode == 0
    assert "/sign-in/" in dra_web(tmp_path, "token", "link", "--user", "ada").stdout


@pytest.mark.parametrize("name", ["", "x" * 101])
def test_a_token_needs_a_name_that_can_be_stored(name, viewer):
    from dra_web.accounts.credentials import create_token

    with pytest.raises(InputError, match="1 to 100 characters"):
        create_token(viewer.user, name)


def test_a_disabled_user_is_not_given_a_link_or_token_that_would_not_work(tmp_path):
    dra_web(tmp_path, "manage", "adduser", "ada", "--role", "viewer")
    dra_web(tmp_path, "manage", "shell", "-c", "User.objects.update(is_active=False)")
    for arguments in (["link"], ["create", "reports"]):
        refused = dra_web(tmp_path, "token", *arguments, "--user", "ada")
        assert (refused.returncode, refused.stdout, "ada is disabled" in refused.stderr) == (2, "", True)
