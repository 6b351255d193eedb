"""On PostgreSQL, names compare byte by byte, as on SQLite, and bodies are compressed with LZ4 if the server has it.

A locale's collation and the default compression each cost an import a good part of its time.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

INDEXED_NAMES = {
    "inventory_storedobject": ["kind", "key", "namespace", "node", "driver", "pool", "state", "family"],
    "inventory_node": ["name"],
}


def tune(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    if schema_editor.connection.vendor != "postgresql":
        return
    with schema_editor.connection.cursor() as cursor:
        for table, columns in INDEXED_NAMES.items():
            changes = ", ".join(f'ALTER {column} TYPE text COLLATE "C"' for column in columns)
            cursor.execute(f"ALTER TABLE {table} {changes}")
            cursor.execute(f"ANALYZE {table}")
        cursor.execute("SELECT 1 FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)")
        if cursor.fetchone():
            cursor.execute("ALTER TABLE inventory_storedobject ALTER body SET COMPRESSION lz4")


class Migration(migrations.Migration):
    dependencies = [("inventory", "0003_claims_among_pods")]

    operations = [migrations.RunPython(tune, migrations.RunPython.noop)]
