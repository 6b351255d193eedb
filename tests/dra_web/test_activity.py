from datetime import timedelta

from django.utils import timezone

from dra_web.accounts.credentials import create_token
from dra_web.activity.models import Event
from dra_web.activity.recording import forget_old_events
from tests.dra_web.files import lscpu, manifest, put, small_cluster


def events(client, **query):
    listed = client.get("/api/v1/activity/", query).json()["results"]
    return [f"{each['author']} {each['action']} {each['subject']}" for each in reversed(listed)]


def upload(api, body, query=""):
    return api.post(f"/api/v1/clusters/lab/uploads/{query}", body, content_type="application/octet-stream")


def test_the_record_says_who_did_what_and_outlives_the_cluster(cluster, api, operator, admin, viewer):
    upload(api, manifest(*small_cluster()))
    upload(api, lscpu(), "?node=a")
    topology = cluster.topologies.get()
    api.delete(f"/api/v1/clusters/lab/topologies/{topology.pk}/")
    run = api.post("/api/v1/clusters/lab/runs/").json()["id"]
    operator.post(f"/runs/{run}/cancel/")
    api.delete("/api/v1/clusters/lab/policy/")
    admin.post("/clusters/lab/delete/")
    assert events(viewer) == [
        "robot uploaded request body as revision 1: 11 added, 0 changed, 0 removed",
        "robot uploaded request body as revision 2: 0 added, 0 changed, 0 removed",
        f"robot deleted node file {topology}",
        f"robot ran run {run} (simulate)",
        f"operator cancelled run {run} (simulate)",
        "robot changed the scale-up policy",
        "admin deleted cluster lab, with its revisions and runs",
    ]
    assert events(viewer, author="operator") == events(viewer, q="OPERA") == events(viewer, action="cancelled")
    assert "cluster lab, with its revisions and runs" in viewer.get("/activity/").text


def test_what_was_refused_or_began_by_itself_is_not_recorded(cluster, api, viewer):
    assert upload(api, b"kind: [").status_code == 400
    put(cluster, *small_cluster())
    viewer.get("/clusters/lab/")
    assert (cluster.runs.exists(), events(viewer)) == (True, [])


def test_changes_to_accounts_are_for_admins(admin, operator):
    admin.post(f"/users/{operator.user.pk}/", {"role": 1, "is_active": "on"})
    assert (events(admin), events(operator)) == (["admin changed user operator (viewer)"], [])


def test_old_events_go(admin, settings):
    create_token(admin.user, "old")
    Event.objects.update(time=timezone.now() - timedelta(days=settings.ACTIVITY_DAYS + 1))
    create_token(admin.user, "new")
    forget_old_events()
    assert events(admin) == ["(command line) created token new of admin"]
