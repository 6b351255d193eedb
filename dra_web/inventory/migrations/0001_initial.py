import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Cluster",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "name",
                    models.CharField(
                        max_length=100,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "\\A[A-Za-z0-9][A-Za-z0-9._-]*\\Z",
                                "Use letters, digits, '.', '_' and '-', from a letter or digit.",
                            )
                        ],
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "revision",
                    models.PositiveIntegerField(default=0, editable=False, help_text="0 until the first import."),
                ),
                ("updated", models.DateTimeField(auto_now=True)),
                ("counts", models.JSONField(default=dict, editable=False, help_text="Objects by kind.")),
                ("pending_pods", models.PositiveIntegerField(default=0, editable=False)),
                ("usage", models.JSONField(default=list, editable=False, help_text="Use of each device type.")),
                (
                    "shared_usage",
                    models.JSONField(default=list, editable=False, help_text="Of the devices local to no node."),
                ),
                ("last_position", models.FloatField(default=0, editable=False)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                (
                    "cluster",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="inventory.cluster",
                    ),
                ),
                ("server", models.TextField()),
                ("holder", models.CharField(max_length=16)),
                ("heartbeat", models.DateTimeField()),
                ("is_stopped", models.BooleanField(default=False)),
                (
                    "current_at",
                    models.DateTimeField(help_text="When the inventory was last known to be in step.", null=True),
                ),
                ("problem", models.TextField(blank=True)),
                ("absent", models.JSONField(default=list, help_text="Resources that the server does not have.")),
                ("warnings", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="StoredObject",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.PositiveIntegerField()),
                ("until", models.PositiveIntegerField(null=True)),
                ("kind", models.TextField()),
                ("key", models.TextField(help_text="`namespace/name`, or the name alone for a cluster-wide kind.")),
                ("namespace", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("node", models.TextField(blank=True)),
                ("driver", models.TextField(blank=True)),
                ("pool", models.TextField(blank=True)),
                ("state", models.TextField(blank=True)),
                ("family", models.TextField(null=True)),
                (
                    "derived",
                    models.BooleanField(default=False, help_text="A pod that a workload would make; no file held it."),
                ),
                ("position", models.FloatField()),
                ("body", models.TextField()),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inventory.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ["key"],
            },
        ),
        migrations.CreateModel(
            name="Claim",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("inventory.storedobject",),
        ),
        migrations.CreateModel(
            name="DeviceClass",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("inventory.storedobject",),
        ),
        migrations.CreateModel(
            name="Pod",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("inventory.storedobject",),
        ),
        migrations.CreateModel(
            name="Slice",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("inventory.storedobject",),
        ),
        migrations.CreateModel(
            name="Topology",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64)),
                ("format", models.TextField()),
                ("file", models.TextField(help_text="The name that it was first uploaded under.")),
                ("body", models.TextField()),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="topologies", to="inventory.cluster"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "topologies",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.PositiveIntegerField()),
                ("until", models.PositiveIntegerField(null=True)),
                ("node", models.TextField(blank=True)),
                ("selector", models.TextField(blank=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inventory.cluster",
                    ),
                ),
                (
                    "topology",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attachments", to="inventory.topology"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.PositiveIntegerField()),
                ("until", models.PositiveIntegerField(null=True)),
                ("name", models.TextField()),
                ("labels", models.JSONField(default=dict)),
                ("usage", models.JSONField()),
                ("schedulable", models.BooleanField()),
                ("device_types", models.TextField(blank=True, help_text="One a line.")),
                ("gpus", models.PositiveIntegerField()),
                ("free_gpus", models.FloatField()),
                ("pods", models.PositiveIntegerField()),
                ("device_names", models.TextField(blank=True)),
                ("device_ids", models.TextField(blank=True)),
                (
                    "cluster",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="inventory.cluster",
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
                "indexes": [models.Index(fields=["cluster", "until", "name"], name="node_by_name")],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("author", models.CharField(blank=True, max_length=150)),
                ("files", models.JSONField(default=list)),
                ("read", models.JSONField(default=dict, help_text="Objects by kind, and node files by format.")),
                ("skipped", models.JSONField(default=dict, help_text="Objects of kinds that play no part, by kind.")),
                ("warnings", models.JSONField(default=list)),
                ("added", models.PositiveIntegerField(default=0)),
                ("changed", models.PositiveIntegerField(default=0)),
                ("removed", models.PositiveIntegerField(default=0)),
                ("usage", models.JSONField(default=list, help_text="Use of each device type afterwards.")),
                ("counts", models.JSONField(default=dict, help_text="Objects by kind afterwards.")),
                ("pending_pods", models.PositiveIntegerField(default=0)),
                (
                    "cluster",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="revisions", to="inventory.cluster"
                    ),
                ),
            ],
            options={
                "ordering": ["-number"],
                "constraints": [
                    models.UniqueConstraint(fields=("cluster", "number"), name="one_revision_of_each_number")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="storedobject",
            index=models.Index(fields=["cluster", "kind", "key", "until", "since"], name="object_by_key"),
        ),
        migrations.AddIndex(
            model_name="storedobject",
            index=models.Index(fields=["cluster", "kind", "node", "key", "until", "since"], name="object_by_node"),
        ),
        migrations.AddIndex(
            model_name="storedobject",
            index=models.Index(fields=["cluster", "kind", "pool", "until"], name="object_by_pool"),
        ),
        migrations.AddIndex(
            model_name="storedobject",
            index=models.Index(fields=["cluster", "kind", "state", "key", "until", "since"], name="object_by_state"),
        ),
        migrations.AddIndex(
            model_name="storedobject",
            index=models.Index(
                condition=models.Q(("family__isnull", False)),
                fields=["cluster", "kind", "family", "until"],
                name="object_by_family",
            ),
        ),
        migrations.AddIndex(
            model_name="storedobject",
            index=models.Index(
                condition=models.Q(("since__gt", 1)), fields=["cluster", "since"], name="object_by_beginning"
            ),
        ),
        migrations.AddIndex(
            model_name="storedobject",
            index=models.Index(
                condition=models.Q(("until__isnull", False)), fields=["cluster", "until"], name="object_by_end"
            ),
        ),
        migrations.AddConstraint(
            model_name="topology",
            constraint=models.UniqueConstraint(fields=("cluster", "digest"), name="topology_stored_once"),
        ),
        migrations.AddIndex(
            model_name="attachment",
            index=models.Index(fields=["cluster", "node"], name="attachment_by_node"),
        ),
    ]
