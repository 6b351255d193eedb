"""Every page and endpoint at 10, 500 and 5,000 nodes, on PostgreSQL.

DRA_WEB_TEST_POSTGRES_URL must name a server on this Linux machine, since the CPU time of its process is counted too.
"""

import os
import secrets
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.benchmarks.interfaces.table import SIZES, Table
from tests.benchmarks.measuring import cpu_seconds, generated_file, new_database


def run(seed):
    if not (server := os.environ.get("DRA_WEB_TEST_POSTGRES_URL")):
        print("  Skipped: DRA_WEB_TEST_POSTGRES_URL is not set.")
        return
    with _scratch_database(server) as url, new_database(url):
        from django.db import connection

        from tests.benchmarks.interfaces import jobs, requests

        table, subjects = Table(requests.PAGES, requests.REST, requests.FIRST, requests.WHOLE), {}
        for size in SIZES:
            with generated_file(size, 10 + size // 5, seed) as file:
                subjects[size] = jobs.Subject(f"of-{size}", file)
                list(jobs.imports(subjects[size]))
            list(jobs.runs(subjects[size]))
        connection.cursor().execute("VACUUM ANALYZE")  # As autovacuum does within a minute of a large import.
        for size, subject in subjects.items():
            for section, label, seconds, queries in requests.measure(subject, _with_the_server):
                table.add(section, label, size, seconds, queries)
    requests.drop_ordinary_first_times(table)
    print(f"\n{table}\n")
    yield from requests.misses(table)


@contextmanager
def _scratch_database(server):
    name = f"dra_web_bench_{secrets.token_hex(4)}"
    with psycopg.connect(server, autocommit=True) as administrator:
        administrator.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server)._replace(path=f"/{name}").geturl()
        finally:
            administrator.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _with_the_server(work):
    from django.db import connection

    def server_seconds():
        return int(Path(f"/proc/{connection.connection.info.backend_pid}/schedstat").read_text().split()[0]) / 1e9

    start = server_seconds()
    return cpu_seconds(work) + server_seconds() - start
