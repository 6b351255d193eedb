"""Sync against a real kube-apiserver, as a service account that has only the shipped ClusterRole."""

import subprocess
import time
from pathlib import Path

import pytest
import yaml

from dra_web.sync.resources import RESOURCES
from tests.benchmarks.generator import generate
from tests.benchmarks.peer.control_plane import ControlPlane, is_installed
from tests.benchmarks.peer.loader import Loader
from tests.dra_web.files import deployment
from tests.dra_web.sync.fake_api import write_kubeconfig
from tests.servers import wait_for

pytestmark = pytest.mark.skipif(not is_installed(), reason="needs kube-apiserver and etcd; see docs/contributing.md")

ROLE = Path(__file__).parents[3] / "deploy/cluster-role.yaml"
DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
PODS = "/api/v1/namespaces/default/pods"


def kubectl(plane, *arguments):
    command = [plane.bin / "kubectl", "--kubeconfig", plane.kubeconfig, "--cache-dir", plane.dir, *arguments]
    return subprocess.run(command, check=True, capture_output=True, env={}).stdout


def least_kubeconfig(plane):
    kubectl(plane, "create", "serviceaccount", "sync")
    kubectl(plane, "apply", "-f", ROLE)
    role = yaml.safe_load(ROLE.read_text())["metadata"]["name"]
    kubectl(plane, "create", "clusterrolebinding", "sync", "--clusterrole", role, "--serviceaccount", "default:sync")
    user = {"token": kubectl(plane, "create", "token", "sync").decode().strip()}
    return write_kubeconfig(plane.dir / "least", plane.url, user, **{"certificate-authority": str(plane.ca_file)})


def inventory(server, name):
    def every(path):
        answer = server.api(f"clusters/{name}/{path}/?page_size=1000").json
        assert answer["count"] == len(answer["results"])
        return [each | {"since": 0} for each in answer["results"]]

    totals = server.api(f"clusters/{name}/").json
    return every("objects"), every("nodes"), [totals[field] for field in ("counts", "pending_pods", "usage")]


def assert_equals_an_import(plane, sync):
    served = [each.name for each in RESOURCES if each.name not in sync.get()["live"]["absent"]]
    dump = kubectl(plane, "get", ",".join(served), "--all-namespaces", "-o", "yaml")
    assert sync.server.upload("dump", dump, replace="true").status == 201
    assert inventory(sync.server, sync.name) == inventory(sync.server, "dump")


def pod(name):
    containers = [{"name": "main", "image": "pause", "env": [{"name": "KEY", "value": "hunter2"}]}]
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": {"containers": containers}}


def install_kinds(plane, objects):
    """Custom resource definitions that take any fields, in the versions that the objects have."""
    for each in RESOURCES:
        kind = each.kind_name.partition(".")[0]
        given = {item["apiVersion"] for item in objects if item["kind"] == kind} & set(each.api_versions)
        if given and "." in each.kind_name:
            schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
            spec = {
                "group": each.group,
                "scope": "Namespaced" if each.kind.model.NAMESPACED else "Cluster",
                "names": {"plural": each.plural, "kind": kind},
                "versions": [{"name": given.pop().split("/")[1], "served": True, "storage": True, "schema": schema}],
            }
            plane.request("POST", DEFINITIONS, {"metadata": {"name": each.name}, "spec": spec})
    kubectl(plane, "wait", "--for=condition=Established", "crd", "--all")


def test_kueue_and_volcano_kinds_are_followed_from_when_they_are_installed(start_sync, tmp_path):
    kueue, levels = "kueue.x-k8s.io/v1beta1", [{"nodeLabel": "rack"}, {"nodeLabel": "kubernetes.io/hostname"}]
    member = {"type": "Node", "selector": {"exactMatch": {"name": "a"}}}
    specs = {
        (kueue, "Topology"): {"levels": levels},
        (kueue, "ResourceFlavor"): {"nodeLabels": {"pool": "gpu"}, "topologyName": "main"},
        (kueue, "ClusterQueue"): {"resourceGroups": [{"flavors": [{"name": "main"}]}]},
        (kueue, "LocalQueue"): {"clusterQueue": "main"},
        ("scheduling.volcano.sh/v1beta1", "PodGroup"): {"minMember": 2},
        ("topology.volcano.sh/v1alpha1", "HyperNode"): {"tier": 1, "members": [member]},
    }
    custom = [
        {"apiVersion": version, "kind": kind, "metadata": {"name": "main"}, "spec": spec}
        for (version, kind), spec in specs.items()
    ]
    (file := tmp_path / "custom.yaml").write_text(yaml.safe_dump_all(custom))
    with ControlPlane() as plane:
        sync = start_sync("--kubeconfig", least_kubeconfig(plane)).wait_until_in_step()
        assert "topologies.kueue.x-k8s.io" in sync.get()["live"]["absent"]
        install_kinds(plane, custom)
        kubectl(plane, "apply", "-f", file)
        wait_for(lambda: sum(count for kind, count in sync.get()["counts"].items() if "." in kind) == len(custom), 90)
        assert sync.get()["live"]["warnings"] == []
        assert_equals_an_import(plane, sync)

        kubectl(plane, "delete", "crd", "hypernodes.topology.volcano.sh")
        wait_for(lambda: not sync.names("HyperNode.topology.volcano.sh"))
        wait_for(lambda: "hypernodes.topology.volcano.sh" in sync.get()["live"]["absent"])
        assert sync.get()["live"]["is_current"]


def test_sync_equals_an_import_follows_changes_and_outlives_a_restart(start_sync, server):
    with ControlPlane() as plane:
        loader, web = Loader(plane), deployment("web", 2, containers=[{"name": "main", "image": "pause"}])
        web["spec"]["selector"] = {"matchLabels": {"app": "web"}}
        web["spec"]["template"]["metadata"] = {"labels": {"app": "web"}}
        for pending in loader.load([*generate(8, 12, 0.6, 1), web]):
            loader.create(pending)
        sync = start_sync("--kubeconfig", least_kubeconfig(plane)).wait_until_in_step()
        assert sync.get()["live"]["warnings"] == []
        assert {"ResourceSlice", "ResourceClaim", "Deployment", "PriorityClass"} < sync.get()["counts"].keys()
        assert_equals_an_import(plane, sync)
        reports = [server.api(f"runs/{server.run(name)['id']}/report/").json for name in (sync.name, "dump")]
        assert reports[0]["pods"] == reports[1]["pods"] != []

        claim = sync.get("claims/?state=allocated")["results"][0]
        claim_path = f"/apis/resource.k8s.io/v1/namespaces/{claim['namespace']}/resourceclaims/{claim['name']}/status"
        usage, delays = sync.get()["usage"], []
        for request, shows in (
            (("POST", PODS, pod("new")), lambda: sync.get("pods/?name=new")["count"]),
            (("DELETE", f"{PODS}/new"), lambda: not sync.get("pods/?name=new")["count"]),
            (("PATCH", claim_path, {"status": None}), lambda: sync.get()["usage"] != usage),
        ):
            plane.request(*request)
            start = time.monotonic()
            wait_for(shows)
            delays.append(time.monotonic() - start)
        print("seconds until each change showed:", *(f"{delay:.2f}" for delay in delays))
        assert max(delays) < 2

        before = inventory(server, sync.name)
        with plane.api_server_down():
            wait_for(lambda: not sync.get()["live"]["is_current"])
            assert inventory(server, sync.name) == before
        plane.request("POST", PODS, pod("after"))
        wait_for(lambda: (live := sync.get()["live"])["is_current"] and not live["warnings"])
        wait_for(lambda: "after" in sync.names("Pod"))
        assert_equals_an_import(plane, sync)
        assert not any(each["removed"] > 1 for each in sync.get("revisions/")["results"])
        assert "hunter2" not in f"{inventory(server, sync.name)}{sync.log}"
