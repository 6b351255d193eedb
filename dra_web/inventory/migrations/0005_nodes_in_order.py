"""Indexes that give the nodes of any revision in order. PostgreSQL takes no order from one that has `until` first."""

from django.db import migrations, models
from django.db.models.functions import Length


class Migration(migrations.Migration):
    dependencies = [("inventory", "0004_cheaper_rows_on_postgresql")]

    operations = [
        migrations.RemoveIndex("node", "node_by_name"),
        migrations.RemoveIndex("node", "node_by_length"),
        migrations.AddIndex("node", models.Index(fields=["cluster", "name", "until", "since"], name="node_by_name")),
        migrations.AddIndex(
            "node", models.Index("cluster", Length("name"), "name", "until", "since", name="node_by_length")
        ),
        migrations.AddIndex(
            "node",
            models.Index(fields=["cluster", "until"], name="node_by_end", condition=models.Q(until__isnull=False)),
        ),
    ]
