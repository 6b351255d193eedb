"""Indexes for the search (see text_search.py), and the names of device plugins' cards."""

from collections.abc import Iterator

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Length

# An index's name, its table and columns, and which rows it holds.
INDEXES = [
    ("pod_text", "inventory_storedobject", ["key"], "{row}kind = 'Pod'"),
    ("claim_text", "inventory_storedobject", ["key"], "{row}kind = 'ResourceClaim'"),
    ("node_text", "inventory_node", ["name", "device_names", "device_ids"], "true"),
    ("topology_text", "inventory_topology", ["body"], "{row}body LIKE '%pluginDevices%'"),
]


def name_plugin_cards(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    nodes = apps.get_model("inventory", "Node").objects.using(schema_editor.connection.alias)
    changed = []
    for node in nodes.filter(usage__icontains='"extended"').only("usage", "device_names").iterator():
        plugins = [each for each in node.usage["types"] if each["kind"] == "gpu" and "extended" in each["sources"]]
        count = min(max((each["total"] for each in plugins), default=0), 256)
        names = dict.fromkeys([*node.device_names.split(), *(f"gpu-{index}" for index in range(count))])
        node.device_names = f" {' '.join(names)} "
        changed.append(node)
    nodes.bulk_update(changed, ["device_names"], batch_size=500)


def sqlite_statements(name: str, table: str, columns: list[str], condition: str) -> Iterator[str]:
    """Those columns never change, so there is no trigger for updates."""
    text = " || ".join("{row}" + column for column in columns)
    yield f"CREATE VIRTUAL TABLE {name} USING fts5(text, tokenize=trigram, content='', detail=none, columnsize=0)"
    yield f"INSERT INTO {name} (rowid, text) SELECT id, {text} FROM {table} WHERE {condition}".format(row="")
    yield (
        f"CREATE TRIGGER {name}_insert AFTER INSERT ON {table} WHEN {condition} "
        f"BEGIN INSERT INTO {name} (rowid, text) VALUES (new.id, {text}); END"
    ).format(row="new.")
    yield (
        f"CREATE TRIGGER {name}_delete AFTER DELETE ON {table} WHEN {condition} "
        f"BEGIN INSERT INTO {name} ({name}, rowid, text) VALUES ('delete', old.id, {text}); END"
    ).format(row="old.")


def postgresql_statements(name: str, table: str, columns: list[str], condition: str) -> Iterator[str]:
    expressions = ", ".join(f'lower({column} COLLATE "C") gin_trgm_ops' for column in columns)
    yield "CREATE EXTENSION IF NOT EXISTS pg_trgm"
    yield (
        f"CREATE INDEX {name} ON {table} USING gin ({expressions}) "
        f"WITH (gin_pending_list_limit = 512) WHERE {condition}"  # In kB. Every search reads all of that list.
    ).format(row="")


def create_indexes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    statements = sqlite_statements if schema_editor.connection.vendor == "sqlite" else postgresql_statements
    for index in INDEXES:
        for statement in statements(*index):
            schema_editor.execute(statement, params=None)
    if schema_editor.connection.vendor == "postgresql":
        # The planner ignores a partial index's statistics, and without any it takes short text to be common.
        schema_editor.execute(
            'CREATE STATISTICS IF NOT EXISTS key_text ON (lower(key COLLATE "C")) FROM inventory_storedobject'
        )
        schema_editor.execute("ANALYZE inventory_storedobject, inventory_node")


def drop_indexes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for name, *_ in INDEXES:
        if schema_editor.connection.vendor == "sqlite":
            schema_editor.execute(f"DROP TRIGGER {name}_insert")
            schema_editor.execute(f"DROP TRIGGER {name}_delete")
            schema_editor.execute(f"DROP TABLE {name}")
        else:
            schema_editor.execute(f"DROP INDEX {name}")


class Migration(migrations.Migration):
    dependencies = [("inventory", "0001_initial")]

    operations = [
        migrations.RunPython(name_plugin_cards, migrations.RunPython.noop),
        migrations.AddIndex("node", models.Index("cluster", Length("name"), "name", name="node_by_length")),
        migrations.AddIndex(
            "storedobject",
            models.Index("cluster", "kind", Length("key"), "key", "until", "since", name="object_by_length"),
        ),
        migrations.RemoveIndex("storedobject", "object_by_key"),
        migrations.AddIndex(
            "storedobject",
            models.Index(fields=["cluster", "kind", "key", "until", "since", "namespace"], name="object_by_key"),
        ),
        migrations.RemoveIndex("storedobject", "object_by_pool"),
        migrations.AddIndex(
            "storedobject", models.Index(fields=["cluster", "kind", "pool", "until", "driver"], name="object_by_pool")
        ),
        migrations.RunPython(create_indexes, drop_indexes),
    ]
