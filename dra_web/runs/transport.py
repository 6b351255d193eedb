"""A message queue in a SQLite file, so that Celery needs no service installed.

A message that is taken is gone. One that a dying worker loses is sent again from its run's row.
"""

import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils import json


class Channel(virtual.Channel):
    from_transport_options = (*virtual.Channel.from_transport_options, "path")
    path: str

    @cached_property
    def _database(self) -> sqlite3.Connection:
        # kombu's pool hands a channel to one thread at a time.
        database = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS message (id INTEGER PRIMARY KEY, queue TEXT, body TEXT)"
        )
        return database

    def _put(self, queue: str, message: object, **_: object) -> None:
        self._database.execute("INSERT INTO message (queue, body) VALUES (?, ?)", (queue, json.dumps(message)))

    def _get(self, queue: str, timeout: float | None = None) -> object:
        oldest = self._database.execute("SELECT id, body FROM message WHERE queue = ? ORDER BY id LIMIT 1", (queue,))
        for row in oldest.fetchall():
            # Ids are used again, so the body tells whether this is still the same message.
            if self._database.execute("DELETE FROM message WHERE id = ? AND body = ?", row).rowcount:
                return json.loads(row[1])
        raise Empty

    def _purge(self, queue: str) -> int:
        return self._database.execute("DELETE FROM message WHERE queue = ?", (queue,)).rowcount


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "sqlite"
    polling_interval = 0.01
    connection_errors = (*virtual.Transport.connection_errors, sqlite3.OperationalError)

    def drain_events(self, connection: Any, timeout: float | None = None, **_: Any) -> None:
        """A worker notices that it should stop only between these calls, for which it allows 2 s."""
        super().drain_events(connection, timeout and min(timeout, 0.2))
