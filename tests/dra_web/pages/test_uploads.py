import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from dra_web.inventory.models import Attachment, Cluster
from tests import builders as b
from tests.dra_web.files import gpu_node, lscpu, manifest, put, small_cluster
from tests.dra_web.pages.reading import rows, text

SERVICE = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}}


def send(client, path, *contents, **fields):
    files = [SimpleUploadedFile(f"file-{number}", content) for number, content in enumerate(contents)]
    return client.post(path, {"file": files, **fields}, follow=True)


def test_with_no_cluster_the_front_page_says_how_to_make_the_files(operator):
    page = text(operator.get("/"))
    assert "kubectl get nodes,pods," in page
    assert "Load the demo" in page


def test_a_first_upload_makes_the_cluster_and_says_what_was_read_and_skipped(operator):
    response = send(operator, "/new/", manifest(*gpu_node("a")), manifest(SERVICE), name="prod")
    assert response.redirect_chain == [("/clusters/prod/", 302)]
    assert "Read 1 Node, 1 ResourceSlice. Skipped 1 Service." in text(response)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("prod", [b"kind: Pod\nmetadata: [\n"], "Nothing was stored. file-0: line"),
        ("prod", [], "Choose at least one file."),
        ("no spaces", [manifest(SERVICE)], "Use letters, digits"),
    ],
)
def test_a_refused_first_upload_leaves_no_cluster(operator, name, contents, message):
    assert message in text(send(operator, "/new/", *contents, name=name))
    assert not Cluster.objects.exists()


def test_a_new_cluster_cannot_take_over_the_name_of_another(operator, lab):
    assert "already exists" in text(send(operator, "/new/", manifest(*gpu_node("z")), name="lab"))
    assert [node.name for node in lab.nodes.all()] == ["a", "b"]


def test_a_node_file_needs_a_target(operator, lab):
    assert "say which nodes" in text(send(operator, "/clusters/lab/upload/", lscpu()))


def test_a_node_file_leads_to_its_node(operator, lab):
    response = send(operator, "/clusters/lab/upload/", lscpu(), node="b")
    assert response.redirect_chain == [("/clusters/lab/nodes/b/", 302)]


def test_a_file_for_a_selector_is_listed_and_can_be_removed(operator, lab):
    listed = rows(send(operator, "/clusters/lab/upload/", lscpu(4), selector="rack=2"))
    assert "rack=2 2 sockets, 2 NUMA nodes, 8 CPUs" in listed["file-0"]
    attachment = Attachment.objects.current(lab).get(selector="rack=2")
    assert "file-0" not in rows(operator.post(f"/clusters/lab/topologies/{attachment.pk}/detach/", follow=True))


def test_only_a_full_snapshot_removes_what_it_lacks(operator, lab):
    assert {"a", "b", "c"} <= rows(send(operator, "/clusters/lab/upload/", manifest(*gpu_node("c")))).keys()
    assert list(rows(send(operator, "/clusters/lab/upload/", manifest(*gpu_node("c")), replace="on"))) == ["c"]


def test_a_large_upload_is_followed_as_a_job(operator, cluster, work, settings):
    settings.BACKGROUND_UPLOAD_BYTES = 10
    response = send(operator, "/clusters/lab/upload/", manifest(*small_cluster()))
    assert "Waiting for a worker" in text(response)
    work()
    assert "3 Pod" in rows(operator.get(response.redirect_chain[0][0]))["1"]


def test_only_an_admin_deletes_a_cluster(operator, admin, lab):
    refused = operator.post("/clusters/lab/delete/")
    assert (refused.status_code, "This takes the admin role." in refused.text) == (403, True)
    assert "Delete lab?" in text(admin.get("/clusters/lab/delete/"))
    assert "Deleted lab." in text(admin.post("/clusters/lab/delete/", follow=True))
    assert not Cluster.objects.exists()


def test_a_contradiction_is_said_once_on_the_node_that_an_upload_leads_to(operator, cluster):
    put(cluster, b.node("n", cpu="3"))
    assert text(send(operator, "/clusters/lab/upload/", lscpu(), node="n")).count("has a capacity of 3 CPUs") == 1
