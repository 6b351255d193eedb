"""What the ORM does too slowly, or differently on the two databases."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from django.db import connection, models

T = TypeVar("T")

_MAX_PARAMETERS = 10_000  # SQLite takes 32,766 in one statement.


def chunks(items: Collection[T]) -> Iterator[list[T]]:
    """Pieces small enough for one `__in` lookup."""
    listed = list(items)
    return (listed[start : start + _MAX_PARAMETERS] for start in range(0, len(listed), _MAX_PARAMETERS))


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Takes values as the driver does. `bulk_create` would spend longer making models than the database writing."""
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


def holds_nul(json: str) -> bool:
    """PostgreSQL cannot store that character, and both databases should take the same input."""
    return r"\u0000" in json and r"\u0000" in json.replace("\\\\", "")
