import random
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from allocator.model.errors import InputError
from dra_web.history import retention
from dra_web.history.retention import prune, worth_keeping
from dra_web.inventory.finding import find_cluster
from dra_web.inventory.importing import import_files
from dra_web.inventory.loading import load_cluster
from dra_web.inventory.models import Attachment, Node, StoredObject, Topology
from dra_web.runs.jobs import start_run
from dra_web.runs.results import result_json
from tests import builders as b
from tests.dra_web.files import lscpu, put, small_cluster


@pytest.fixture(autouse=True)
def _little_is_kept(settings, monkeypatch):
    settings.KEPT_REVISIONS, settings.KEPT_RUNS, settings.HISTORY_DAYS = 2, 3, 90
    monkeypatch.setattr(retention, "KEPT_AUTOMATIC_RUNS", 1)


def age_and_prune(cluster):
    cluster.revisions.update(created=F("created") - timedelta(days=100))
    prune(cluster)


def test_however_busy_a_cluster_is_a_bounded_number_of_revisions_covers_its_history():
    now = timezone.now()
    ages = [*range(7200), *range(7200, 200 * 86400, 300)]
    kept = worth_keeping([(age, now - timedelta(seconds=age)) for age in ages], now)
    assert len(kept) <= 2 + 61 + 93 + 73 + 84
    assert 89 * 86400 <= max(kept) <= 90 * 86400
    assert all(later - earlier <= 60 for earlier, later in zip(sorted(kept)[:55], sorted(kept)[1:], strict=False))


@pytest.mark.parametrize("seed", range(3))
def test_kept_revisions_stay_whole_and_no_other_row_stays(cluster, work, seed):
    def state(number):
        view, loaded = find_cluster(f"lab@{number}"), load_cluster(cluster, number)
        return list(loaded), loaded.facts, {node.name: node.summary for node in view.nodes}

    chance, states = random.Random(seed), {}
    for number in range(1, 26):
        if number == 1 or chance.random() < 0.7:
            pods = [b.pod(f"p{n}", {"cpu": chance.randint(1, 2)}, nodeName="b") for n in chance.sample(range(5), 2)]
            put(cluster, *small_cluster(), *pods, replace=True)
        else:
            import_files(cluster, [("a.txt", lscpu(2 * chance.randint(1, 9)))], node="a")
        states[number] = state(number)
        if chance.random() < 0.25:
            start_run(cluster, "simulate", author="ada")
            work()
        if chance.random() < 0.3 or number == 25:
            age_and_prune(cluster)

    kept = set(cluster.revisions.values_list("number", flat=True))
    assert kept == {24, 25, *cluster.runs.values_list("revision", flat=True)}
    assert all(state(number) == states[number] for number in kept)
    for model in (StoredObject, Node, Attachment):
        assert {row.pk for number in kept for row in model.objects.at(cluster, number)} == {
            r.pk for r in model.objects.all()
        }
    assert not Topology.objects.filter(attachments=None)


def test_a_kept_run_can_be_repeated_and_a_forgotten_revision_is_refused(cluster, work, viewer):
    put(cluster, *small_cluster())
    first = start_run(cluster, "simulate", author="ada")
    for number in range(5):
        put(cluster, b.node(f"n{number}"), replace=True)
    work()
    age_and_prune(cluster)
    again = start_run(cluster, "simulate", revision=1)
    work()
    assert result_json(again) == result_json(first)
    with pytest.raises(InputError, match="revision 2 is no longer kept"):
        start_run(cluster, "simulate", revision=2)
    assert "no longer kept" in viewer.get("/api/v1/clusters/lab@2/").json()["detail"]


def test_automatic_runs_do_not_push_out_those_asked_for_nor_does_any_that_is_needed_go(cluster, work):
    put(cluster, *small_cluster())
    origin = start_run(cluster, "simulate")
    asked = [start_run(cluster, "lint", origin=origin, author="ada") for _ in range(5)]
    *_, baseline = (start_run(cluster, "simulate") for _ in range(5))
    work()
    queued = [start_run(cluster, "lint") for _ in range(2)]
    prune(cluster)
    assert set(cluster.runs.all()) == {origin, *asked[-3:], baseline, *queued}
