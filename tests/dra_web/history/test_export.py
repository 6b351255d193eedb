import gzip
import json
from pathlib import Path

import pytest

from allocator import readers
from allocator.analysis.scaling import typed_policy
from allocator.model.errors import InputError
from dra_web.demo import load_demo
from dra_web.history.exporting import export_cluster
from dra_web.inventory.importing import import_files
from dra_web.inventory.loading import load_cluster
from dra_web.inventory.models import Attachment, Cluster
from dra_web.scaling.policies import store_policy, stored_policy
from tests import builders as b
from tests.dra_web.files import deployment, kubelet, lscpu, manifest, put, small_cluster


def content(loaded):
    return {kind: list(loaded.of(model).values()) for kind, model in readers.KINDS.items()}, dict(loaded.facts)


def whole(cluster):
    attachments = [(a.node, a.selector, str(a.topology), a.topology.body) for a in Attachment.objects.current(cluster)]
    return content(load_cluster(cluster)), attachments, cluster.usage, cluster.counts, stored_policy(cluster)


def test_the_demo_comes_back_whole_as_an_upload_and_as_a_file(cluster, tmp_path):
    demo = load_demo()
    (tmp_path / "demo.json.gz").write_bytes(exported := export_cluster(demo))
    assert import_files(cluster, [("demo.json.gz", exported)]).skipped == {}
    assert whole(cluster) == whole(demo)
    assert content(readers.load([tmp_path / "demo.json.gz"])) == whole(demo)[0]


@pytest.fixture
def lab(cluster):
    put(cluster, *small_cluster()[:-1], deployment("web", 2), small_cluster()[-1], b.node("gone"))
    import_files(cluster, [("first.txt", lscpu(4))], selector="rack")
    import_files(cluster, [("later.txt", lscpu(6))], selector="rack=2")
    import_files(cluster, [("own.txt", lscpu()), ("kubelet.json", kubelet(reservedSystemCPUs="15"))], node="a")
    import_files(cluster, [("smaller.txt", lscpu(2))], node="a")  # kubelet would now refuse its settings.
    import_files(cluster, [("gone.txt", lscpu())], node="gone")
    store_policy(cluster, typed_policy({"nodeGroups": [{"name": "g", "like": "gone", "max": 3}]}))
    put(cluster, *small_cluster()[:-1], deployment("web", 2), small_cluster()[-1], replace=True)
    return cluster


def test_an_export_replaces_all_that_a_cluster_held(lab, api):
    other = Cluster.objects.create(name="other")
    put(other, b.node("b"), b.pod("mine"))
    import_files(other, [("mine.json", kubelet())], node="b")
    exported = api.get("/api/v1/clusters/lab/export/").content
    assert api.post("/api/v1/clusters/other/uploads/?replace=true", exported, "application/gzip").status_code == 201
    other.refresh_from_db()
    assert whole(other) == whole(lab)


def test_an_earlier_revision_can_be_exported(lab, viewer):
    answer = viewer.get("/api/v1/clusters/lab@2/export/")
    assert 'filename="lab-2.json.gz"' in answer["Content-Disposition"]
    reading = readers.read(answer.content, "export")
    assert [(each.file, each.serves) for each in reading.exported_files] == [("first.txt", ("a", "b"))]
    assert "gone" in {item.name for item in reading.objects}


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('"id":0,"core":0', '"id":1000000000,"core":0', "CPU id 1000000000 is outside"),
        ('"id":0,"core":0', '"id":0,"core":-5', "do not agree"),
        ('"numa":1', '"numa":7', "do not agree"),
        ('"selector":"rack"', '"selector":"=="', "selector"),
        ('"selector":"rack"', '"selector":""', "exactly one of"),
        ('"max":3', '"max":"many"', "max"),
        ("export.dra-web/v1", "export.dra-web/v2", "another version"),
    ],
)
def test_an_export_that_was_edited_wrongly_is_refused(lab, old, new, problem):
    text = gzip.decompress(export_cluster(lab)).decode()
    with pytest.raises(InputError, match=problem):
        import_files(Cluster.objects.create(name="other"), [("export", text.replace(old, new, 1).encode())])


def test_export_and_push_move_a_cluster_from_the_command_line(server):
    server.upload("origin", manifest(*small_cluster()))
    server.upload("origin", lscpu(), node="a")
    to_server = ("--url", server.url, "--token", server.token)
    assert server.command("export", "origin.json.gz", "--cluster", "origin", *to_server).returncode == 0
    assert server.command("push", "origin.json.gz", "--cluster", "moved", *to_server).returncode == 0
    assert server.api("clusters/moved/nodes/a/").json == server.api("clusters/origin/nodes/a/").json
    report = json.loads(server.command("simulate", "origin.json.gz", "-o", "json").stdout)
    assert report["pods"] == server.api(f"runs/{server.run('origin')['id']}/report/").json["pods"]
    refused = server.command("export", "none.gz", "--cluster", "origin", "--revision", "9", *to_server)
    assert (refused.returncode, Path(server.folder, "none.gz").exists()) == (2, False)
