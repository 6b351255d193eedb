"""Lets an index alone tell which pools changed between two revisions."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("inventory", "0005_nodes_in_order")]

    operations = [
        migrations.RemoveIndex("storedobject", "object_by_pool"),
        migrations.AddIndex(
            "storedobject",
            models.Index(fields=["cluster", "kind", "pool", "until", "since", "driver"], name="object_by_pool"),
        ),
    ]
