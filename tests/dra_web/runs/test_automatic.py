from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from dra_web.inventory.importing import import_upload
from dra_web.inventory.models import Feed
from dra_web.inventory.uploads import Upload
from dra_web.runs.automatic import ensure_baseline, ensure_lint
from tests import builders as b
from tests.dra_web.files import put, small_cluster
from tests.dra_web.pages.reading import text


@pytest.fixture
def live(cluster):
    put(cluster, *small_cluster())
    Feed.objects.create(cluster=cluster, server="https://k8s", heartbeat=timezone.now(), current_at=timezone.now())
    return cluster


def change(cluster):
    import_upload(cluster, Upload((b.pod(f"p{cluster.revision}"),), is_live=True))


def let_pass(cluster, seconds):
    cluster.runs.update(**{field: F(field) - timedelta(seconds=seconds) for field in ("started", "finished")})


@pytest.mark.parametrize("ensure", [ensure_baseline, ensure_lint])
def test_a_busy_cluster_has_one_automatic_run_at_a_time_with_a_rest_between(live, work, ensure):
    first = ensure(live)
    for _ in range(3):
        change(live)
        assert ensure(live) == first
    work()
    assert (ensure(live), live.runs.count()) == (first, 1)
    let_pass(live, 10)
    assert (ensure(live), live.runs.count()) == (first, 2)  # The last answer shows while the next is worked out.
    work()
    assert ensure(live).revision == live.revision
    change(live)
    let_pass(live, 3600)
    assert ensure(live).is_active


def test_pages_say_when_a_prediction_or_the_inventory_is_behind(live, work, viewer):
    ensure_baseline(live)
    work()
    change(live)
    assert {"As of revision 1" in (page := text(viewer.get("/clusters/lab/"))), "In step with https://k8s" in page} == {
        True
    }
    assert "no run has tried it yet" in text(viewer.get("/clusters/lab/pods/default/p1/"))
    assert "dra_web_unplaced_pods{" in viewer.get("/metrics").text
    long_ago = timezone.now() - timedelta(minutes=5, seconds=10)
    Feed.objects.update(heartbeat=long_ago, current_at=long_ago)
    assert "Sync has fallen silent. This is https://k8s as it was 5 minutes ago" in text(
        viewer.get("/clusters/lab/pods/")
    )
