"""A database of the first schema, as the code of that time filled it, is opened by today's code.

It holds the demo, a second revision, a policy, a finished run of every kind and a queued one. Never write it again:
it stands for what users have stored.
"""

import gzip
import json
from pathlib import Path

import pytest
from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from allocator.analysis.occupancy import summarise
from dra_web.inventory.loading import load_cluster
from dra_web.inventory.models import Cluster
from dra_web.runs.downloads import DOWNLOADS
from dra_web.runs.kinds import KINDS
from dra_web.runs.models import Run, Status
from dra_web.runs.results import load_result

ROWS = Path(__file__).with_name("first_schema_rows.json.gz")
FIRST_SCHEMA = [(app, "0001_initial") for app in ("inventory", "runs", "scaling")]
TABS = ["", "fleet/", "nodes/", "pods/", "claims/", "slices/", "topologies/", "runs/", "history/", "lint/", "scale-up/"]


@pytest.fixture
def upgraded(transactional_db):
    executor = MigrationExecutor(connection)
    executor.migrate(FIRST_SCHEMA)
    apps = executor.loader.project_state(FIRST_SCHEMA).apps
    for label, rows in json.loads(gzip.decompress(ROWS.read_bytes())).items():
        model = apps.get_model(label)
        model.objects.bulk_create(model(**row) for row in rows)
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            connection.cursor().execute(statement)
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    return Cluster.objects.get()


def test_everything_that_the_first_version_stored_still_works(upgraded, operator, api, work):
    finished = list(Run.objects.filter(status=Status.FINISHED))
    pages = [f"/clusters/{name}/{tab}" for name in ("demo", "demo@1") for tab in TABS]
    pages += [f"/clusters/demo/nodes/{node.name}/" for node in upgraded.nodes]
    calls = ["/api/v1/clusters/demo/export/", "/api/v1/clusters/demo/policy/"]
    for run in finished:
        pages.append(f"/runs/{run.pk}/")
        pages += [f"/runs/{run.pk}/pods/{pod.name}/" for pod in run.verdicts.all() if run.is_baseline]
        calls += [f"/api/v1/runs/{run.pk}/files/{name}" for name in DOWNLOADS.get(run.kind, ())]
    assert [page for page in pages if operator.get(page, follow=True).status_code != 200] == []
    assert [call for call in calls if api.get(call).status_code != 200] == []

    assert len({run.kind for run in finished}) == 7
    assert [run.headline for run in finished] == [KINDS[run.kind].headline(load_result(run)) for run in finished]
    assert {node.name: node.summary for node in upgraded.nodes} == summarise(load_cluster(upgraded)).nodes
    found = api.get("/api/v1/clusters/demo/search/?q=too-large").json()
    assert [pod["name"] for pod in found["pods"]] == ["default/too-large"]

    work()
    assert set(Run.objects.values_list("status", flat=True)) == {Status.FINISHED}
