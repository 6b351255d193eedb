import gzip
from io import BytesIO

import pytest

from dra_web.inventory.models import StoredObject
from dra_web.runs.models import StagedUpload
from tests.dra_web.files import deployment, lscpu, manifest, small_cluster

UPLOADS = "/api/v1/clusters/lab/uploads/"
DUMP = manifest(*small_cluster())
pytestmark = pytest.mark.usefixtures("cluster")


def post(api, body, query="", content_type="application/octet-stream", **environ):
    return api.generic("POST", UPLOADS + query, body, content_type, **environ)


@pytest.mark.parametrize(
    "content_type", ["application/x-www-form-urlencoded", "application/json", "application/yaml", "text/plain", ""]
)
def test_a_raw_body_is_read_whatever_it_is_called(api, content_type):
    response = post(api, DUMP, content_type=content_type)
    assert (response.status_code, response.json()["read"]["Node"]) == (201, 2)


def test_several_files_make_one_revision(api):
    response = api.post(f"{UPLOADS}?selector=rack=1", {"file": [BytesIO(gzip.compress(DUMP)), BytesIO(lscpu())]})
    assert (response.status_code, response.json()["revision"], response.json()["author"]) == (201, 1, "robot")
    assert api.get("/api/v1/clusters/lab/topologies/").json()["results"][0]["selectors"] == ["rack=1"]


def test_options_is_no_method_of_an_endpoint(api):
    assert api.options(UPLOADS).status_code == 405


def test_a_signed_in_browser_can_upload(operator):
    assert operator.post(UPLOADS, {"file": BytesIO(DUMP)}).status_code == 201


def test_bad_input_is_answered_with_its_place(api):
    text = b"apiVersion: v1\nkind: Node\nmetadata: {name: a}\nstatus: {capacity: {cpu: lots}}\n"
    response = post(api, text)
    assert (response.status_code, response.json()["file"], response.json()["object"]) == (400, "request body", "Node a")
    assert "status.capacity" in response.json()["detail"]


@pytest.mark.parametrize(
    ("body", "query", "content_type"),
    [(b"", "", "text/plain"), (DUMP, "?replace=maybe", "text/plain"), (DUMP, "", "multipart/form-data")],
    ids=["empty", "option", "multipart"],
)
def test_a_request_that_makes_no_sense_is_refused(api, body, query, content_type):
    assert post(api, body, query, content_type).status_code == 400


def test_an_upload_that_was_cut_short_is_not_taken_for_a_whole_one(api):
    response = post(api, DUMP, CONTENT_LENGTH=str(len(DUMP) + 1), **{"wsgi.input": BytesIO(DUMP)})
    assert (response.status_code, StoredObject.objects.exists()) == (400, False)


def test_an_upload_past_the_limit_is_refused(api, settings):
    assert post(api, gzip.compress(b" " * 2**25)).status_code == 413
    settings.MAX_UPLOAD_BYTES = 2 * len(DUMP)
    assert api.post(UPLOADS, {"file": [BytesIO(gzip.compress(DUMP)) for _ in range(3)]}).status_code == 413
    settings.MAX_UPLOAD_BYTES = 100
    assert post(api, DUMP).status_code == 413


def test_a_large_upload_becomes_a_job(api, settings, work):
    settings.BACKGROUND_UPLOAD_BYTES = 100
    assert post(api, b"kind: [" * 100).status_code == 400
    good, bad = post(api, DUMP), post(api, manifest(deployment("huge", 10**6)))
    assert (good.status_code, bad.status_code, StoredObject.objects.exists()) == (202, 202, False)
    work()
    assert api.get(good.headers["Location"] + "report/").json()["read"]["Pod"] == 3
    assert "spec.replicas" in api.get(bad.headers["Location"]).json()["error"]
    assert (api.get("/api/v1/clusters/lab/").json()["revision"], StagedUpload.objects.exists()) == (1, False)
