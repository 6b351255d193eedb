"""Whatever dies, an accepted run ends exactly once and an import is whole or absent."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import builders as b
from tests.dra_web.files import gpu_node, manifest, small_cluster
from tests.servers import wait_for

pytestmark = pytest.mark.slow
on_services = pytest.mark.parametrize("installation", ["postgresql"], indirect=True)
NODES = 4000
PODS = 2  # Pending in small_cluster.
COMPARISON = {"kind": "compare", "options": {"orderings": ["kubernetes", "rank", "shuffled:1", "shuffled:2"]}}


@pytest.fixture(scope="module")
def large_dump():
    nodes = (item for number in range(NODES) for item in gpu_node(f"large-{number}", 8))
    return manifest(b.device_class(), *nodes)


def stored(installation):
    """What the cluster's row says, and what the other tables hold."""
    cluster = installation.web.api("clusters/lab/").json
    lists = (installation.web.api(f"clusters/lab/{name}/").json["count"] for name in ("revisions", "nodes", "slices"))
    return cluster["revision"], cluster["counts"]["Node"], *lists


BEFORE, AFTER = (1, 2, 1, 2, 2), (2, NODES, 2, NODES, NODES)


def held_run(installation, **body):
    installation.web.upload("lab", manifest(*small_cluster()))
    installation.hold_runs()
    run_id = installation.start_run("lab", **body)
    wait_for(lambda: installation.web.api(f"runs/{run_id}/").json["total"] or parts_running(installation))
    return run_id


def parts_running(installation):
    return installation.query("SELECT COUNT(*) FROM runs_part WHERE status = 'running'")[0][0]


def test_a_run_outlives_its_killed_worker(installation):
    worker = installation.start_worker()
    ids = [held_run(installation), installation.start_run("lab")]
    worker.kill()
    worker.wait()
    installation.release_runs()
    installation.start_worker()
    assert [run["attempts"] for run in installation.assert_ended_once(ids, PODS)] == [2, 1]


def test_a_frozen_worker_that_wakes_does_not_end_its_run_again(installation):
    frozen = installation.start_worker()
    run_id = held_run(installation)
    while True:
        frozen.send_signal(signal.SIGSTOP)
        if not installation.is_writing_objects():  # With SQLite's lock in its hand, all would wait for it.
            break
        frozen.send_signal(signal.SIGCONT)
    installation.release_runs()
    other = installation.start_worker()
    (ended,) = installation.assert_ended_once([run_id], PODS)
    other.kill()
    frozen.send_signal(signal.SIGCONT)
    again, _next = installation.assert_ended_once([run_id, installation.start_run("lab")], PODS)
    assert (again, ended["attempts"]) == (ended, 2)


def test_an_import_is_absent_after_the_web_server_is_killed_in_it(installation, large_dump):
    web = installation.web
    web.upload("lab", manifest(*small_cluster()))
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(web.upload, "lab", large_dump, replace=True)
        wait_for(installation.is_writing_objects)
        installation.kill_web()
        assert isinstance(upload.exception(), OSError)
    web = installation.start_web()
    assert stored(installation) == BEFORE
    assert web.upload("lab", large_dump, replace=True).status == 201
    assert stored(installation) == AFTER


def test_an_accepted_import_is_made_once_though_web_server_and_worker_are_killed(installation, large_dump):
    installation.kill_web()
    web = installation.start_web(DRA_WEB_BACKGROUND_UPLOAD_MB="1")
    web.upload("lab", manifest(*small_cluster()))
    job = web.upload("lab", large_dump, replace=True)
    assert job.status == 202
    installation.kill_web()
    worker = installation.start_worker()
    wait_for(installation.is_writing_objects)
    worker.kill()
    web = installation.start_web()
    assert stored(installation) == BEFORE
    installation.start_worker()
    assert web.wait_for_run(job.json["id"])["status"] == "finished"
    assert stored(installation) == AFTER


@on_services
def test_no_run_is_lost_with_redis(installation):
    worker = installation.start_worker()
    ids = [held_run(installation), installation.start_run("lab")]
    installation.redis.stop()
    ids.append(installation.start_run("lab"))
    installation.redis.start()
    ids.append(installation.start_run("lab"))
    installation.release_runs()
    assert {run["attempts"] for run in installation.assert_ended_once(ids, PODS)} == {1}
    assert worker.poll() is None


@on_services
def test_no_run_is_lost_when_postgresql_crashes(installation):
    web, worker = installation.web, installation.start_worker()
    ids = [held_run(installation), installation.start_run("lab")]
    installation.postgres.stop()
    assert [web.request("/healthz").status, web.api("clusters/lab/runs/", {}).status] == [503, 503]
    installation.release_runs()
    wait_for(lambda: "lost the database" in (web.folder / "worker-1.log").read_text())
    installation.postgres.start()
    ids.append(installation.start_run("lab"))
    installation.assert_ended_once(ids, PODS)
    assert worker.poll() is None


@on_services
def test_an_import_is_absent_after_postgresql_crashes_in_it(installation, large_dump):
    installation.web.upload("lab", manifest(*small_cluster()))
    with ThreadPoolExecutor() as pool:
        upload = pool.submit(installation.web.upload, "lab", large_dump, replace=True)
        wait_for(installation.is_writing_objects)
        installation.postgres.stop()
        assert upload.result().status == 503
    installation.postgres.start()
    assert stored(installation) == BEFORE


@pytest.mark.parametrize("victim", ["leader", "helper"])
def test_parts_spread_over_workers_and_outlive_one(installation, victim):
    workers = {"leader": installation.start_worker()}
    run_id = held_run(installation, **COMPARISON)
    workers["helper"] = installation.start_worker()
    wait_for(lambda: parts_running(installation) == 2)
    workers[victim].kill()
    workers[victim].wait()
    installation.release_runs()
    run = installation.web.wait_for_run(run_id)
    assert (run["status"], run["attempts"], run["done"]) == ("finished", 1 + (victim == "leader"), 4 * PODS)
    trials = installation.web.api(f"runs/{run_id}/report/").json["trials"]
    assert [(trial["order"], trial["placed"]) for trial in trials] == [
        (order, 1) for order in COMPARISON["options"]["orderings"]
    ]
    assert not installation.query("SELECT id FROM runs_part")


def test_cancelling_a_run_frees_every_worker_that_has_a_part(installation):
    web, _workers = installation.web, [installation.start_worker() for _ in range(2)]
    cancelled = held_run(installation, **COMPARISON)
    wait_for(lambda: parts_running(installation) == 2)
    assert web.api(f"runs/{cancelled}/cancel/", {}).json["status"] == "cancelled"
    assert not installation.query("SELECT id FROM runs_part")
    later = [installation.start_run("lab") for _ in range(2)]
    for run_id in later:  # Each holds a worker, so both workers are free.
        web.wait_for_run(run_id, ["running"])
    assert web.api(f"runs/{cancelled}/report/").status == 409
