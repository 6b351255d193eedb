"""Gives a headline to the runs that finished before runs had one."""

from contextlib import suppress

import msgspec
from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def write_headlines(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    finished = apps.get_model("runs", "Run").objects.filter(status="finished", headline="").exclude(kind="import")
    if not finished.exists():
        return
    # These load the engine, which a new database does not need.
    from dra_web.runs.headlines import pods_that_fit
    from dra_web.runs.kinds import KINDS
    from dra_web.runs.results import load_result

    for pk in list(finished.values_list("pk", flat=True)):
        run = finished.get(pk=pk)
        if run.kind == "simulate":  # These are many, and their reports large.
            run.headline = pods_that_fit(run.outcomes.get("placed", 0), sum(run.outcomes.values()))
        else:
            with suppress(msgspec.ValidationError):  # A list can do without a headline, but not without a server.
                run.headline = KINDS[run.kind].headline(load_result(run))
        run.save(update_fields=["headline"])


class Migration(migrations.Migration):
    dependencies = [("runs", "0003_headline")]

    operations = [migrations.RunPython(write_headlines, migrations.RunPython.noop)]
