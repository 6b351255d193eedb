"""People, clients and clusters for tests that run Django in their own process."""

import pytest
from django.apps import apps
from django.test import Client

from dra_web.startup import setup_django

setup_django()
User, Cluster = apps.get_model("accounts.User"), apps.get_model("inventory.Cluster")


def _signed_in(name):
    from dra_web.accounts.models import Role

    client = Client()
    client.user = User.objects.create(username=name, role=Role[name.upper()])
    client.force_login(client.user)
    return client


@pytest.fixture
def viewer(db):
    return _signed_in("viewer")


@pytest.fixture
def operator(db):
    return _signed_in("operator")


@pytest.fixture
def admin(db):
    return _signed_in("admin")


@pytest.fixture
def api(db):
    """A client that sends an operator's token."""
    from dra_web.accounts.credentials import create_token
    from dra_web.accounts.models import Role

    token = create_token(User.objects.create(username="robot", role=Role.OPERATOR), "tests")
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})


@pytest.fixture
def cluster(db):
    return Cluster.objects.create(name="lab")


@pytest.fixture
def work(db, monkeypatch):
    """Call it to do what a worker would with every queued run. tests/dra_web/server has the real worker."""
    from dra_web.runs import attempt
    from dra_web.runs.execution import execute_run
    from dra_web.runs.models import Run, Status

    monkeypatch.setattr(attempt, "HEARTBEAT_SECONDS", 3600)  # Its thread cannot see into the test's transaction.

    def work_off_the_queue():
        for run in Run.objects.filter(status=Status.QUEUED).order_by("id"):
            execute_run(run.pk)

    return work_off_the_queue
