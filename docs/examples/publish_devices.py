"""Stands for a driver: prints 512 virtual functions as one ResourceSlice, in the order it finds them."""

import json

devices = [
    {
        "name": f"vf-{index}",
        "attributes": {"numaNode": {"int": index % 2}},
        "capacity": {"bandwidth": {"value": ("100G", "25G", "10G")[index % 3]}},
    }
    for index in range(512)
]
pool = {"name": "node-1", "generation": 1, "resourceSliceCount": 1}
spec = {"driver": "nic.example.com", "nodeName": "node-1", "pool": pool, "devices": devices}
print(
    json.dumps({"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "vfs"}, "spec": spec})
)
