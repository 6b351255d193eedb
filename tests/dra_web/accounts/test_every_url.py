"""Walks every address of the URL configuration, on a cluster whose names are all markup and formulas."""

import csv
import io
import json
import re
from itertools import product
from urllib.parse import quote

import pytest
from django.db import transaction
from django.test import Client

from allocator.model.base import to_plain
from dra_web.accounts.credentials import create_token
from dra_web.inventory.importing import import_files
from dra_web.inventory.models import Attachment
from dra_web.runs.downloads import DOWNLOADS
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import KINDS
from tests import builders as b
from tests.addresses import PARAMETER, routes
from tests.dra_web.files import lscpu, manifest

TAG = "<img src=x>"
TEXT = f'=1+"{TAG}'
WRITES = ("post", "put", "patch", "delete")

PUBLIC = {"health", "api-schema", "api-docs", "sign-in", "sign-in-link", "sign-out"}
QUESTIONS = {"selector-verdict", "api-selector"}  # These take a POST, but change nothing.
OWN_ACCOUNT = {"tokens", "revoke-token", "password"}
ADMIN_PAGES = {"delete-cluster", "users", "user", "reset-password"}

OPTIONS = {
    "capacity": {"pod": f"{TEXT}/fits"},
    "assign": {"node": TEXT, "count": 2},
    "compare": {"orderings": ["kubernetes", "rank"]},
    "what-ifs": {"whatIfs": [{"drainNodes": [TEXT]}]},
    "scale-up": {
        "policy": {
            "nodeGroups": [{"name": "more", "like": TEXT}],
            "limits": [{"name": TEXT, "resource": "nodes", "max": 3}],
        }
    },
}


def in_namespace(item):
    plain = to_plain(item)
    return (
        {"apiVersion": item.API_VERSION, "kind": item.KIND}
        | plain
        | {"metadata": plain["metadata"] | {"namespace": TEXT}}
    )


@pytest.fixture
def addresses(cluster, work, admin):
    """By the name of each route. A parameter that has no values here is 1."""
    devices = [b.device(f"{TEXT}{n}", productName=TEXT) for n in range(3)]
    machine = [b.device_class(), b.node(TEXT, {TEXT: TEXT}), b.resource_slice(TEXT, devices)]
    wanted = [b.template("one", b.request()), b.pod("fits", templates=["one"]), b.pod(TEXT, templates=[TEXT])]
    objects = manifest(*machine, *b.running(TEXT, TEXT, f"{TEXT}0"), *map(in_namespace, wanted))
    import_files(cluster, [(TEXT, objects), (TEXT, lscpu())], node=TEXT, author="admin")
    runs = [start_run(cluster, name, KINDS[name].read_options(OPTIONS.get(name, {})), author="admin") for name in KINDS]
    work()
    assert set(cluster.runs.values_list("status", "error")) == {("finished", "")}
    create_token(admin.user, TEXT)
    attachment, run_ids = Attachment.objects.get(), [run.pk for run in runs]
    values = {
        "cluster": [cluster.name],
        "node": [TEXT],
        "key": [f"{TEXT}/fits", f"{TEXT}/{TEXT}"],
        "run": run_ids,
        "id": [*run_ids, attachment.topology_id],
        "before": run_ids[:1],
        "file": sorted({name for files in DOWNLOADS.values() for name in files}),
        "attachment": [attachment.pk],
        "user": [admin.user.pk],
        "token": [admin.user.tokens.get().pk],
    }

    def filled(route):
        choices = product(*(values.get(name, [1]) for name in PARAMETER.findall(route)))
        return [PARAMETER.sub("{}", route).format(*(quote(str(value)) for value in chosen)) for chosen in choices]

    return {name: filled(route) for name, route in routes()}


def statuses(client, paths, methods):
    """Each request meets the same database."""
    found = set()
    for path, method in product(paths, methods):
        with transaction.atomic():
            found.add(getattr(client, method)(path).status_code)
            transaction.set_rollback(True)
    return found


def test_a_stranger_gets_into_nothing(addresses, client):
    for name, paths in addresses.items():
        for path, method in product(paths, ("get", *WRITES)):
            response = getattr(client, method)(path)
            if name in PUBLIC:
                assert response.status_code < 500, path
            else:
                assert response.status_code == 401 or response.headers["Location"].startswith("/sign-in/?next="), path


def test_a_viewer_reads_and_changes_nothing(addresses, viewer):
    for name in addresses.keys() - PUBLIC:
        read, written = (statuses(viewer, addresses[name], methods) for methods in (["get"], WRITES))
        assert read == {403} if name in ADMIN_PAGES else max(read) < 500 and not read & {401, 403}, name
        assert max(written) < 500 if name in QUESTIONS | OWN_ACCOUNT else written == {403}, name


def test_an_admins_read_only_token_changes_nothing(addresses, admin):
    secret = create_token(admin.user, "reader", read_only=True)
    client = Client(headers={"Authorization": f"Bearer {secret}"})
    assert statuses(client, addresses["api-clusters"], ["get"]) == {200}
    for name in addresses.keys() - PUBLIC - QUESTIONS:
        assert statuses(client, addresses[name], WRITES) == {403}, name


def test_an_operator_may_do_all_but_delete_clusters_and_manage_users(addresses, operator):
    for name in addresses.keys() - PUBLIC:
        found = statuses(operator, addresses[name], ("get", *WRITES))
        assert max(found) < 500, name
        assert found == {403} if name in ADMIN_PAGES else (403 in found) == (name == "api-cluster"), name


def test_no_write_is_taken_without_a_csrf_token(addresses, admin):
    admin.handler.enforce_csrf_checks = True
    for name in addresses.keys() - {"api-schema", "api-docs", None}:
        assert statuses(admin, addresses[name], WRITES) == {403}, name


def labels(plain, is_label=False):
    """The strings that Plotly draws, which it reads as HTML."""
    if isinstance(plain, dict):
        return [text for key, child in plain.items() for text in labels(child, key in ("text", "ticktext"))]
    if isinstance(plain, list):
        return [text for child in plain for text in labels(child, is_label)]
    return [plain] if is_label and isinstance(plain, str) else []


def test_names_stay_text_in_every_page_figure_and_spreadsheet(addresses, admin):
    shown, drawn = set(), []
    for name in addresses.keys() - PUBLIC - {None}:
        responses = [admin.get(path, query) for path in addresses[name] for query in ({}, {"q": TEXT})]
        assert {200, 302, 286, 405} & {response.status_code for response in responses}, f"give {name} real values"
        for response in responses:
            kind, text = response.get("Content-Type", ""), response.getvalue().decode(errors="replace")
            assert "default-src 'self'" in response["Content-Security-Policy"]
            if "html" in kind:
                assert TAG not in text, name
                for chart in re.findall(r'<script type="application/json">(.*?)</script>', text):
                    drawn += labels(json.loads(chart))
            if "csv" in kind:
                assert not [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.startswith("=")], name
            if "img src=x" in text:
                shown.add(name)
    assert ("&lt;img" in str(drawn), "<img" in str(drawn)) == (True, False)
    assert shown >= {"cluster", "fleet", "node", "pod", "run", "api-run-file", "activity", "tokens"}
