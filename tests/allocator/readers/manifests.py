"""Kubernetes objects as plain dicts."""

import json

import pytest

from allocator.model.errors import InputError
from allocator.readers import read

DRA = "resource.k8s.io/v1"
POD_SPEC = {"containers": [{"name": "main", "resources": {"requests": {"cpu": "1"}}}]}


def manifest(kind, name, api_version="v1", metadata=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name} | (metadata or {})} | fields


def pod(name, owner=None, phase="Running", **spec):
    owners = [{"kind": owner[0], "name": owner[1], "controller": True}] if owner else []
    return manifest("Pod", name, metadata={"ownerReferences": owners}, spec=POD_SPEC | spec, status={"phase": phase})


def workload(kind, name, metadata=None, status=None, **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": POD_SPEC}
    api_version = "batch/v1" if kind == "Job" else "apps/v1"
    return manifest(kind, name, api_version, metadata, spec={"template": template} | spec, status=status)


def resource_slice(node, devices, api_version=DRA, driver="gpu.example.com", **spec):
    spec = {"driver": driver, "nodeName": node, "pool": {"name": node}, "devices": devices} | spec
    return manifest("ResourceSlice", node, api_version, spec=spec)


def claim(*requests, api_version=DRA, name="claim", **devices):
    return manifest("ResourceClaim", name, api_version, spec={"devices": {"requests": requests} | devices})


def request(**fields):
    return {"name": "gpu", "exactly": {"deviceClassName": "gpu"} | fields}


def as_list(*items):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


def objects(text):
    return read(text.encode(), "input").objects


def refusal(content, **options):
    with pytest.raises(InputError) as caught:
        read(content.encode() if isinstance(content, str) else content, "input", **options)
    return str(caught.value)
