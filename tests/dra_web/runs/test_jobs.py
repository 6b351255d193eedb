from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from allocator.analysis.fixes import simulate
from allocator.analysis.what_if import WhatIf
from allocator.model.base import to_json
from allocator.model.errors import InputError
from allocator.readers import assemble
from dra_web.runs import jobs, results
from dra_web.runs.attempt import Attempt, RunLostError
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.kinds import KINDS, SIMULATE
from dra_web.runs.models import Result, Run, Status
from tests import builders as b
from tests.dra_web.files import put, small_cluster


@pytest.fixture
def run(cluster):
    put(cluster, *small_cluster())
    return jobs.start_run(cluster, SIMULATE)


def fresh(run):
    return Run.objects.get(pk=run.pk)


def fall_silent():
    Run.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    jobs.recover_runs()


def test_the_stored_report_is_the_engines(run, work):
    work()
    assert results.result_json(fresh(run)) == to_json(simulate(assemble(small_cluster())))
    assert (fresh(run).status, fresh(run).outcomes) == ("finished", {"placed": 1, "unschedulable": 1})
    assert results.load_result(run).pods[0].node == "b"


def test_a_run_sees_its_own_revision_whatever_is_imported_later(run, cluster, work):
    put(cluster, b.node("other"), replace=True)
    again = jobs.start_run(cluster, SIMULATE, revision=run.revision)
    work()
    assert len(results.load_result(run).pods) == 2
    assert results.result_json(again) == results.result_json(run)


def test_a_repeated_what_if_does_not_load_the_cluster_again(run, cluster, work, django_assert_max_num_queries):
    work()
    again = jobs.start_run(cluster, SIMULATE, what_if=WhatIf(drain_nodes=("b",)))
    with django_assert_max_num_queries(25) as queries:
        work()
    assert fresh(again).outcomes == {"unschedulable": 2}
    assert "inventory_storedobject" not in str(queries.captured_queries)


def test_the_baseline_is_queued_once_and_gives_the_causes_of_pending_pods(cluster, work):
    put(cluster, *small_cluster())
    assert ensure_baseline(cluster) == ensure_baseline(cluster)
    work()
    verdicts = results.verdicts_for(results.latest_baseline(cluster), ["default/too-big"])
    assert [(each.outcome, bool(each.code)) for each in verdicts.values()] == [("unschedulable", True)]


def test_a_queued_baseline_gives_way_to_a_newer_one_unless_someone_asked_for_it(run, cluster):
    asked = jobs.start_run(cluster, SIMULATE, author="ada")
    put(cluster, b.pod("new"))
    newer = ensure_baseline(cluster)
    assert [fresh(each).status for each in (run, asked, newer)] == ["cancelled", "queued", "queued"]


@pytest.mark.parametrize(("scoring", "expected"), [("least-allocated", True), ("most-allocated", False)])
def test_options_that_spell_out_the_defaults_make_a_baseline_too(cluster, scoring, expected):
    options = KINDS[SIMULATE].read_options({"scoring": scoring, "gates": {"DRAAdminAccess": True}})
    assert jobs.start_run(cluster, SIMULATE, options).is_baseline is expected


def test_only_one_worker_claims_a_run(run):
    assert Attempt.claim(Run.objects.filter(status=Status.QUEUED), run.pk)
    assert Attempt.claim(Run.objects.filter(status=Status.QUEUED), run.pk) is None


def test_a_cancelled_run_never_starts(run, work):
    assert jobs.cancel_run(run)
    work()
    assert (fresh(run).status, fresh(run).started) == ("cancelled", None)


def test_a_finished_run_cannot_be_cancelled(run, work):
    work()
    assert not jobs.cancel_run(run)
    assert run.status == "finished"


def test_a_worker_that_was_given_up_on_cannot_finish_the_run(run, work):
    slow = Attempt.claim(Run.objects.filter(status=Status.QUEUED), run.pk)
    fall_silent()
    Attempt.claim(Run.objects.filter(status=Status.QUEUED), run.pk)
    with pytest.raises(RunLostError):
        slow.finish()


def test_a_run_that_keeps_killing_its_worker_fails(run):
    for _ in range(jobs.MAX_ATTEMPTS):
        assert Attempt.claim(Run.objects.filter(status=Status.QUEUED), run.pk)
        jobs.recover_runs()
        assert fresh(run).status == "running"
        fall_silent()
    assert fresh(run).status == "failed"


def test_a_run_past_the_time_limit_fails_and_names_it(run, work, settings):
    settings.MAX_RUN_SECONDS = -1
    work()
    assert "DRA_WEB_MAX_RUN_SECONDS" in fresh(run).error
    assert not Result.objects.exists()


def test_a_crash_fails_the_run_without_showing_its_details(run, work, monkeypatch):
    monkeypatch.setitem(KINDS, SIMULATE, replace(KINDS[SIMULATE], engine=lambda *_: {}["inner detail"]))
    work()
    assert fresh(run).status == "failed"
    assert "inner detail" not in fresh(run).error


def test_a_full_queue_refuses_more(run, cluster, settings):
    settings.MAX_QUEUED_RUNS = 1
    with pytest.raises(InputError, match="queued already"):
        jobs.start_run(cluster, SIMULATE)
