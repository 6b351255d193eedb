"""A web server and workers as separate processes."""

import os
import signal
import sqlite3
from contextlib import closing

import psycopg

from tests.holding import HOLD, HOLDING
from tests.servers import children, running_server, wait_for

_WRITING = "SELECT 1 FROM pg_locks WHERE relation = 'inventory_storedobject'::regclass AND mode = 'RowExclusiveLock'"


class Installation:
    def __init__(self, stack, folder, postgres=None, redis=None):
        self._stack, self._folder, self.postgres, self.redis = stack, folder, postgres, redis
        services = postgres.environment | redis.environment if postgres else {"DATABASE_URL": "", "REDIS_URL": ""}
        self._environment = services | {"DRA_WEB_STALE_RUN_SECONDS": "4"}
        self._workers = 0
        self.start_web()

    def start_web(self, **environment):
        self.web = self._stack.enter_context(
            running_server(self._folder, "--workers", 0, environment=self._environment | environment, program=HOLDING)
        )
        return self.web

    def kill_web(self):
        families = children(self.web.process.pid)
        self.web.process.kill()
        for leader in families:
            os.killpg(leader, signal.SIGKILL)
        self.web.process.wait()

    def start_worker(self):
        self._workers += 1
        path = self._folder / f"worker-{self._workers}.log"
        with path.open("w") as log:
            worker = self.web.spawn("worker", stdout=log, stderr=log)
        self._stack.callback(worker.wait)
        self._stack.callback(worker.kill)
        wait_for(lambda: "waiting for runs" in path.read_text())
        return worker

    def hold_runs(self):
        (self._folder / HOLD).touch()

    def release_runs(self):
        (self._folder / HOLD).unlink()

    def query(self, statement):
        if self.postgres:
            given = self.postgres.environment
            with psycopg.connect(given["DATABASE_URL"], password=given["PGPASSWORD"]) as database:
                return database.execute(statement).fetchall()
        with closing(sqlite3.connect(self.web.data_dir / "db.sqlite3", timeout=30)) as database:
            return database.execute(statement).fetchall()

    def is_writing_objects(self):
        """With no worker's heartbeat about, only an import holds SQLite's lock for long."""
        if self.postgres:
            return bool(self.query(_WRITING))
        with closing(sqlite3.connect(self.web.data_dir / "db.sqlite3", timeout=0.05)) as database:
            try:
                database.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError:
                return True
        return False

    def start_run(self, cluster, **body):
        answer = self.web.api(f"clusters/{cluster}/runs/", body)
        assert answer.status == 202, answer.body
        return answer.json["id"]

    def assert_ended_once(self, ids, pods):
        """Each of these simulations finished with one verdict a pod, and nobody's run is there besides."""
        runs = [self.web.wait_for_run(run_id) for run_id in ids]
        assert {(run["status"], run["error"]) for run in runs} == {("finished", "")}
        assert self.query("SELECT id FROM runs_run WHERE author != '' ORDER BY id") == [(n,) for n in sorted(ids)]
        counted = self.query("SELECT run_id, COUNT(*), COUNT(DISTINCT name) FROM runs_verdict GROUP BY run_id")
        assert {(run_id, pods, pods) for run_id in ids} <= set(counted)
        return runs
