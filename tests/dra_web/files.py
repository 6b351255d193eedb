"""Files to upload in tests."""

import json

from tests import builders as b


def manifest(*objects):
    """A List of the engine's objects, or of plain ones."""
    items = [o if isinstance(o, dict) else b.manifest(o) for o in objects]
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items}).encode()


def gpu_node(name, gpus=2, **labels):
    return [b.node(name, labels), b.resource_slice(name, [b.device(f"gpu-{n}", model="A") for n in range(gpus)])]


def small_cluster():
    """Of its four GPUs one is held, `fits` gets two, and no node has the three that `too-big` asks for."""
    return [
        b.device_class(),
        *gpu_node("a", rack="1"),
        *gpu_node("b", rack="2"),
        *b.running("holder", "a", "gpu-0"),
        b.template("two", b.request(count=2)),
        b.template("three", b.request(count=3)),
        b.pod("fits", templates=["two"]),
        b.pod("too-big", templates=["three"]),
    ]


def deployment(name, replicas, **pod_spec):
    template = {"spec": {"containers": [{"name": "main"}]} | pod_spec}
    spec = {"replicas": replicas, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def lscpu(cores=8):
    """Two sockets, and two threads a core."""
    rows = [f"{cpu},{cpu % cores},{(side := cpu % cores * 2 // cores)},{side}" for cpu in range(2 * cores)]
    return "\n".join(["# CPU,Core,Socket,Node", *rows, ""]).encode()


def kubelet(**settings):
    header = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
    return json.dumps(header | {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0"} | settings).encode()


def put(cluster, *objects, **options):
    from dra_web.inventory.importing import import_files

    return import_files(cluster, [("objects.json", manifest(*objects))], **options)
