"""`dra-web sync` as a process beside a real `serve`, following a fake API server."""

import json
import subprocess
from pathlib import Path

import yaml

from allocator.model.base import to_plain
from dra_web.sync.resources import RESOURCES
from tests import builders as b
from tests.dra_web.files import deployment, lscpu, manifest, small_cluster
from tests.dra_web.sync.fake_api import CLAIMS, DEPLOYMENTS, PODS, FakeApi, write_kubeconfig
from tests.servers import wait_for

ROLE = Path(__file__).parents[3] / "deploy/cluster-role.yaml"


def test_the_cluster_role_grants_what_sync_reads_and_no_more():
    rules = yaml.safe_load(ROLE.read_text())["rules"]
    granted = {
        (group, name, verb) for r in rules for group in r["apiGroups"] for name in r["resources"] for verb in r["verbs"]
    }
    assert granted == {(each.group, each.plural, verb) for each in RESOURCES for verb in ("list", "watch")}


def test_changes_are_small_revisions_and_what_is_not_kept_makes_none(fake, kubeconfig, start_sync, server):
    sync = start_sync("--kubeconfig", kubeconfig).wait_until_in_step()
    assert (sync.get()["revision"], sync.get()["live"]["is_current"]) == (1, True)
    noisy = {"kind": "Pod"} | to_plain(b.pod("fits", templates=["two"]))
    noisy["spec"]["containers"][0] |= {"env": [{"name": "KEY", "value": "hunter2"}], "args": ["hunter2"]}
    noisy["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}
    with fake.changed:
        fake.put(noisy)
        fake.forget_events()
    wait_for(lambda: len(fake.lists(PODS)) > 1)
    fake.put(noisy)
    fake.put(*b.running("new", "b", "gpu-1"))
    wait_for(lambda: sync.get()["usage"][0]["used"] == 2 and "new" in sync.names("Pod"))
    made = [(each["added"], each["changed"], each["removed"]) for each in sync.get("revisions/")["results"][:-1]]
    assert made in ([(2, 0, 0)], [(1, 0, 0)] * 2)
    assert "hunter2" not in json.dumps(sync.get("objects/")) + sync.log + server.log
    assert fake.token not in sync.log

    revision = sync.get()["revision"]
    assert sync.stop() == 0
    assert sync.get()["live"]["problem"] == "sync was stopped"
    again = start_sync("--kubeconfig", kubeconfig, "--once")
    assert (again.process.wait(60), again.get()["revision"]) == (0, revision)


def test_an_outage_empties_nothing_and_shows_until_it_ends(fake, kubeconfig, start_sync):
    sync = start_sync("--kubeconfig", kubeconfig).wait_until_in_step()
    before = sync.get("objects/")
    for status in (503, 404, 403):
        fake.refuse = lambda call, status=status: (status,)
        fake.end_watches()
        wait_for(lambda word=("forbidden" if status == 403 else str(status)): word in sync.get()["live"]["problem"])
        assert (sync.get()["live"]["is_current"], sync.get("objects/")) == (False, before)
    fake.delete(b.pod("fits"))
    fake.refuse = lambda call: None
    wait_for(lambda: sync.get()["live"]["is_current"] and sync.names("Pod") == {"holder", "too-big"})


def test_it_goes_on_without_what_is_optional_or_unusable_and_says_so(fake, kubeconfig, start_sync):
    fake.refuse = lambda call: (403,) if call.path.endswith("/jobs") else None
    fake.put(deployment("huge", 200_000), deployment("web", 1), {"kind": "Pod", "metadata": {"name": "odd"}, "spec": 3})
    fake.put(deployment("nul", 1, nodeSelector={"a": "\0"}))
    sync = start_sync("--kubeconfig", kubeconfig).wait_until_in_step()
    live = sync.get()["live"]
    assert (live["is_current"], sync.names("Pod")) == (True, {"holder", "fits", "too-big", "web-0"})
    assert "devicetaintrules.resource.k8s.io" in live["absent"]
    for words in (
        "forbidden: jobs.batch",
        "Deployment default/huge is not followed",
        "Pod default/odd is not followed",
    ):
        assert words in " ".join(live["warnings"])
        assert words in sync.log
    fake.put(deployment("huge", 1), path=DEPLOYMENTS)
    wait_for(lambda: "huge-0" in sync.names("Pod") and "huge" not in str(sync.get()["live"]["warnings"]))


def test_the_objects_of_a_kind_that_was_uninstalled_unseen_are_removed(fake, kubeconfig, start_sync):
    flavors, hypernodes = (
        "/apis/kueue.x-k8s.io/v1beta1/resourceflavors",
        "/apis/topology.volcano.sh/v1alpha1/hypernodes",
    )
    fake.put({"metadata": {"name": "gpu"}}, path=flavors)
    fake.put({"metadata": {"name": "leaf"}, "spec": {"tier": 1}}, path=hypernodes)
    sync = start_sync("--kubeconfig", kubeconfig).wait_until_in_step()
    assert (sync.names("ResourceFlavor.kueue.x-k8s.io"), sync.names("HyperNode.topology.volcano.sh")) == (
        {"gpu"},
        {"leaf"},
    )
    del fake.objects[flavors]
    fake.end_watches()
    wait_for(lambda: not sync.names("ResourceFlavor.kueue.x-k8s.io"))
    sync.stop()

    del fake.objects[hypernodes]
    again = start_sync("--kubeconfig", kubeconfig, "--once")
    assert (again.process.wait(60), again.names("HyperNode.topology.volcano.sh")) == (0, set())
    assert again.names("Node") == {"a", "b"}


def test_without_leave_to_read_claims_it_stores_nothing(fake, kubeconfig, start_sync):
    fake.refuse = lambda call: (403,) if call.path == CLAIMS else None
    sync = start_sync("--kubeconfig", kubeconfig)
    assert sync.process.wait(60) == 2
    assert "resourceclaims.resource.k8s.io is forbidden" in sync.log
    assert "no cluster" in sync.get()["detail"]


def test_one_source_at_a_time_writes_a_clusters_objects(fake, kubeconfig, start_sync, server):
    name = "one_source_at_a_time_writes_a_clusters_objects"
    server.upload(
        name, manifest(b.node("uploaded"), {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "n"}})
    )
    refused = start_sync("--kubeconfig", kubeconfig)
    assert (refused.process.wait(60), "--replace" in refused.log, refused.names("Node")) == (2, True, {"uploaded"})

    first = start_sync("--kubeconfig", kubeconfig, "--replace").wait_until_in_step()
    assert (first.names("Node"), first.names("Namespace")) == ({"a", "b"}, set())
    assert server.upload(name, manifest(b.pod("mine"))).status == 400
    assert server.upload(name, lscpu(), node="a").status == 201

    second = start_sync("--kubeconfig", kubeconfig).wait_until_in_step()
    fake.put(b.pod("late"))
    assert (first.process.wait(60), "taken over" in first.log) == (2, True)
    wait_for(lambda: "late" in second.names("Pod"))
    assert (second.get()["live"]["is_current"], second.get("topologies/")["count"]) == (True, 1)
    second.stop()
    assert server.upload(name, manifest(b.pod("mine"))).status == 201
    assert second.get()["live"] is None


def test_in_cluster_credentials_are_used_over_tls_and_renewed(tmp_path, start_sync, server, monkeypatch):
    certificate, key = tmp_path / "ca.crt", tmp_path / "key"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=fake -addext"
    arguments = [*request.split(), "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run(["openssl", *arguments], check=True, capture_output=True)
    with FakeApi(certificate, key) as fake:
        fake.put(*small_cluster())
        untrusting = start_sync("--kubeconfig", write_kubeconfig(tmp_path / "config", fake.url, {"token": fake.token}))
        assert (untrusting.process.wait(60), "TLS" in untrusting.log, fake.calls) == (2, True, [])

        (tmp_path / "token").write_text(fake.token)
        monkeypatch.setitem(server.environment, "KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setitem(server.environment, "KUBERNETES_SERVICE_PORT", str(fake.server_port))
        sync = start_sync("--in-cluster", "--service-account-dir", tmp_path).wait_until_in_step()
        fake.token = "rotated"
        (tmp_path / "token").write_text(fake.token)
        fake.end_watches()
        fake.put(b.pod("late"))
        wait_for(lambda: "late" in sync.names("Pod"), 20)
