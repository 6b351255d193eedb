"""Manifests to start a what-if from, written for a device class that the cluster has."""

import json

from django.db.models import Count
from django.template.loader import render_to_string

from dra_web.inventory.models import Claim, Cluster, DeviceClass, Slice
from dra_web.inventory.pages.fleet import rack_label

EXAMPLES = {
    "pod": "A pod with a device",
    "deployment": "A Deployment",
    "gang": "8 pods in one rack",
    "aligned": "Two on one PCIe root",
    "pinned": "Pinned CPUs",
    "taint": "Taint a pool",
}


def example(cluster: Cluster, name: str) -> str:
    """For the GPU driver that most claims use, or else for any driver."""
    slices, classes = Slice.objects.current(cluster), DeviceClass.objects.current(cluster)
    uses = dict(Claim.objects.current(cluster).order_by().values_list("driver").annotate(claims=Count("id")))
    drivers = slices.order_by("driver").values_list("driver", flat=True).distinct()
    driver = max(drivers, key=lambda driver: ("gpu" in driver, uses.get(driver, 0)), default="")
    chosen, pool = classes.filter(name=driver).first() or classes.first(), slices.filter(driver=driver).first()
    names = {
        "device_class": chosen.name if chosen else "gpu.example.com",
        "driver": pool.driver if pool else "gpu.example.com",
        "rack_label": rack_label(cluster) or "topology.kubernetes.io/zone",
        "pool": pool.pool if pool else "node-1",
    }
    return render_to_string(f"runs/examples/{name}.yaml", {key: json.dumps(text) for key, text in names.items()})
