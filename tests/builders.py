"""Short ways to write cluster objects in tests."""

from allocator.model.base import from_plain, to_plain
from allocator.model.claims import DeviceClass, ResourceClaim, ResourceClaimTemplate
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.slices import ResourceSlice

GPU = "gpu.example.com"


def node(name, labels=None, spec=None, **allocatable):
    resources = {"cpu": 64, "memory": "256Gi", "pods": 110} | allocatable
    metadata = {"name": name, "labels": {"kubernetes.io/hostname": name} | (labels or {})}
    status = {"capacity": resources, "allocatable": resources}
    return from_plain({"metadata": metadata, "spec": spec or {}, "status": status}, Node)


def pod(name, requests=None, *, claims=(), templates=(), metadata=None, status=None, **spec):
    entries = [{"name": claim, "resourceClaimName": claim} for claim in claims]
    entries += [{"name": template, "resourceClaimTemplateName": template} for template in templates]
    spec = {
        "containers": [{"name": "main", "resources": {"requests": requests or {}}}],
        "resourceClaims": entries,
    } | spec
    return from_plain({"metadata": {"name": name} | (metadata or {}), "spec": spec, "status": status or {}}, Pod)


def device(name, fields=None, **attributes):
    types = {bool: "bool", int: "int", str: "string"}
    typed = {key: {types[type(value)]: value} for key, value in attributes.items()}
    return {"name": name, "attributes": typed} | (fields or {})


def counters(**amounts):
    """Also the form of a device's capacities."""
    return {name: {"value": amount} for name, amount in amounts.items()}


def resource_slice(node_name, devices, *, name=None, driver=GPU, pool=None, **spec):
    pool = {"name": node_name, "generation": 1, "resourceSliceCount": 1} | (pool or {})
    spec = {"driver": driver, "nodeName": node_name, "pool": pool, "devices": devices} | spec
    return from_plain({"metadata": {"name": name or f"{node_name}-{driver}"}, "spec": spec}, ResourceSlice)


def device_class(name=GPU, **spec):
    selectors = [{"cel": {"expression": f"device.driver == '{name}'"}}]
    return from_plain({"metadata": {"name": name}, "spec": {"selectors": selectors} | spec}, DeviceClass)


def where(test):
    return f"device.attributes['{GPU}'].{test}"


def exactly(count=1, selector=None, **fields):
    selectors = [{"cel": {"expression": selector}}] if selector else []
    return {"deviceClassName": GPU, "count": count, "selectors": selectors} | fields


def request(name="gpu", count=1, selector=None, **fields):
    return {"name": name, "exactly": exactly(count, selector, **fields)}


def claim(name, *requests, constraints=(), status=None):
    spec = {"devices": {"requests": requests or [request()], "constraints": constraints}}
    return from_plain({"metadata": {"name": name}, "spec": spec, "status": status or {}}, ResourceClaim)


def template(name, *requests, constraints=()):
    spec = claim(name, *requests, constraints=constraints).spec
    return from_plain({"metadata": {"name": name}, "spec": {"spec": spec}}, ResourceClaimTemplate)


def running(name, node_name, *devices, driver=GPU, requests=None):
    """A running pod and its allocated claim, both called `name`."""
    results = [{"request": "gpu", "driver": driver, "pool": node_name, "device": device} for device in devices]
    on_node = {
        "nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node_name]}]}]
    }
    status = {"allocation": {"devices": {"results": results}, "nodeSelector": on_node}, "reservedFor": [{"name": name}]}
    return [
        pod(name, requests, claims=[name], nodeName=node_name, status={"phase": "Running"}),
        claim(name, request(count=len(devices), deviceClassName=driver), status=status),
    ]


def manifest(item):
    """As a file has it."""
    return {"apiVersion": item.API_VERSION, "kind": item.KIND} | to_plain(item)
