import pytest

from dra_web.inventory.loading import load_cluster
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import COMPARE, KINDS, WHAT_IFS
from dra_web.runs.models import Part, Status
from dra_web.runs.results import load_result
from tests.dra_web.files import put, small_cluster

WHAT_IF_OPTIONS = {"whatIfs": [{"removePods": ["holder"]}, {"drainNodes": ["b"]}]}


@pytest.fixture
def start(cluster):
    put(cluster, *small_cluster())
    return lambda kind, options: start_run(cluster, kind, KINDS[kind].read_options(options))


def ended(run, work):
    work()
    run.refresh_from_db()
    assert not Part.objects.exists()
    return run


@pytest.mark.parametrize(("kind", "options", "parts"), [(COMPARE, {}, 9), (WHAT_IFS, WHAT_IF_OPTIONS, 3)])
def test_a_run_in_parts_gives_what_the_engine_does_in_one_go(cluster, start, work, kind, options, parts):
    run = ended(start(kind, options), work)
    assert (run.status, run.done, run.total) == (Status.FINISHED, 2 * parts, 2 * parts)
    assert load_result(run) == KINDS[kind].engine(load_cluster(cluster), KINDS[kind].read_options(options))


def test_each_what_if_is_held_against_the_cluster_as_it_is(start, work):
    variants = load_result(ended(start(WHAT_IFS, WHAT_IF_OPTIONS), work)).variants
    assert [each.changed for each in variants] == [
        {},
        {"moved": ("default/fits",)},
        {"no longer placed": ("default/fits",)},
    ]


def test_a_part_that_fails_fails_the_run_with_its_cause(start, work):
    run = ended(start(WHAT_IFS, {"whatIfs": [{"edits": [{"pod": "default/nowhere", "edit": {}}]}]}), work)
    assert (run.status, "nowhere" in run.error) == (Status.FAILED, True)


def test_the_time_limit_is_for_all_parts_together(start, work, settings):
    settings.MAX_RUN_SECONDS = 0
    run = ended(start(COMPARE, {}), work)
    assert (run.status, "DRA_WEB_MAX_RUN_SECONDS" in run.error) == (Status.FAILED, True)


@pytest.mark.parametrize("what_ifs", [[], [{}] * 33, [{"manifests": "kind: ["}]])
def test_bad_what_ifs_are_refused_at_once(cluster, api, what_ifs):
    body = {"kind": WHAT_IFS, "options": {"whatIfs": what_ifs}}
    assert api.post("/api/v1/clusters/lab/runs/", body, content_type="application/json").status_code == 400
