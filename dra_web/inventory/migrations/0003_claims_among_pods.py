"""Claims and pods come to share one order. Stored claims go after all pods, which is when they were tried."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import F, Min


def move_claims_last(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    objects = apps.get_model("inventory", "StoredObject").objects
    clusters = apps.get_model("inventory", "Cluster").objects
    for pk, last_position in clusters.values_list("pk", "last_position"):
        claims = objects.filter(cluster=pk, kind="ResourceClaim")
        if (first := claims.aggregate(first=Min("position"))["first"]) is not None:
            shift = last_position + 1 - first
            claims.update(position=F("position") + shift)
            clusters.filter(pk=pk).update(last_position=last_position + shift)


class Migration(migrations.Migration):
    dependencies = [("inventory", "0002_search_indexes")]

    operations = [migrations.RunPython(move_claims_last, migrations.RunPython.noop)]
