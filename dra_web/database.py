"""What the ORM does too slowly, or differently on the two databases."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import Any, TypeVar, cast

from django.db import connection, models

from allocator.model.base import to_json

T = TypeVar("T")

_MAX_PARAMETERS = 10_000  # SQLite takes 32,766 in one statement.


def chunks(items: Collection[T]) -> Iterator[list[T]]:
    """Pieces small enough for one `__in` lookup."""
    listed = list(items)
    return (listed[start : start + _MAX_PARAMETERS] for start in range(0, len(listed), _MAX_PARAMETERS))


def streamed(rows: "models.QuerySet[Any, T]") -> Iterable[T]:
    """Reads a few rows at a time from SQLite. On PostgreSQL that would take a cursor, which slows every small query."""
    return rows.iterator(chunk_size=100) if connection.vendor == "sqlite" else rows


def insert_rows(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], batch_size: int = 500
) -> None:
    """Takes values as the driver does. `bulk_create` would spend longer making models than the database writing.

    SQLite writes out its text indexes after each batch, and copies a batch of several megabytes through a file.
    """
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            placeholders = f"({', '.join(['%s'] * len(columns))})"
            for count, batches in groupby(_batches(rows, batch_size), len):
                statement = f"INSERT INTO {target} VALUES {', '.join([placeholders] * count)}"
                values = (tuple(chain.from_iterable(batch)) for batch in batches)
                cursor.executemany(statement, cast("list[Any]", values))  # It takes any iterable, despite its stub.
            return
        type_of = {field.column: field.db_type(connection) for field in model._meta.fields}
        types = [type_of[column] for column in columns]
        is_binary = "jsonb" not in types  # That spares escaping, but psycopg would encode JSON a second time.
        statement = f"COPY {target} FROM STDIN (FORMAT {'binary' if is_binary else 'text'})"
        with connection.wrap_database_errors, cursor.copy(statement) as copy:
            if is_binary:
                copy.set_types(types)
            for row in rows:
                copy.write_row(row)


def _batches(rows: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, size)):
        yield batch


def holds_nul(json: str) -> bool:
    """PostgreSQL cannot store that character, and both databases should take the same input."""
    return "\\" in json and r"\u0000" in json.replace("\\\\", "")


def json_text(field: str, key: str) -> models.Func:
    """The string under a key of a JSON object. Django's own transform takes a key of digits for a list's index."""
    if connection.vendor == "postgresql":
        function, path = "jsonb_extract_path_text", key
    else:
        function, path = "json_extract", f"$.{to_json(key).decode()}"
    return models.Func(models.F(field), models.Value(path), function=function, output_field=models.TextField())
