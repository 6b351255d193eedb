"""Puts a dump's objects into a control plane."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.peer.control_plane import ApiError, ControlPlane, Json

GATE = {"name": "dra-web/file-order"}
KEPT_METADATA = ("name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences")


def key(obj: Json, name: str | None = None) -> str:
    """`namespace/name` of an object, or of a neighbour in its namespace."""
    return f"{obj['metadata'].get('namespace', 'default')}/{name or obj['metadata'].get('name')}"


class Loader:
    """Creates objects with their status, pointing references at the new UIDs."""

    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.uids: dict[tuple[str, str], str] = {}
        self._resources: dict[str, list[Json]] = {}

    def collection(self, obj: Json) -> str:
        version = obj["apiVersion"]
        base = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if base not in self._resources:
            self._resources[base] = self.plane.request("GET", base)["resources"]
        for resource in self._resources[base]:
            if resource["kind"] == obj["kind"] and "/" not in resource["name"]:
                scope = f"/namespaces/{key(obj).split('/')[0]}" if resource["namespaced"] else ""
                return f"{base}{scope}/{resource['name']}"
        raise ApiError(f"{version} has no kind {obj['kind']}")

    def create(self, obj: Json) -> None:
        kind = obj["kind"]
        metadata = {k: v for k, v in obj["metadata"].items() if k in KEPT_METADATA}
        reserved = obj.get("status", {}).get("reservedFor", [])
        for ref in (*metadata.get("ownerReferences", []), *reserved):
            ref["uid"] = self.uids.get((ref.get("kind", "Pod"), key(obj, ref["name"])), ref["uid"])
        try:
            path = self.collection(obj)
            made = self.plane.request("POST", f"{path}?fieldValidation=Strict", obj | {"metadata": metadata})
            if kind in ("Pod", "ResourceClaim") and obj.get("status"):
                path += f"/{made['metadata']['name']}/status?fieldValidation=Strict"
                self.plane.request("PATCH", path, {"status": obj["status"]})
        except ApiError as error:
            raise ApiError(f"{kind} {key(obj)}: {error}") from error
        self.uids[kind, key(made)] = made["metadata"]["uid"]

    def load(self, objects: list[Json]) -> list[Json]:
        """Create the starting state, and return the pods that are left to schedule."""
        pending = [o for o in objects if o["kind"] == "Pod" and not o["spec"].get("nodeName")]
        waiting = {key(pod) for pod in pending}
        builtin = {"default", "kube-system", "kube-public", "kube-node-lease"}
        declared = {o["metadata"]["name"] for o in objects if o["kind"] == "Namespace"}
        used = {o["metadata"].get("namespace", "default") for o in objects}
        labels = {"resource.kubernetes.io/admin-access": "true"}  # Dumps seldom include their namespaces.
        implied: list[Json] = [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}
            for name in sorted(used - declared - builtin)
        ]
        stages: list[list[Json]] = [[], [], [], []]
        order = {"Namespace": 0, "Node": 0, "Pod": 2, "ResourceClaim": 3}
        for obj in implied + objects:
            kind, owners = obj["kind"], obj["metadata"].get("ownerReferences", [])
            # A pending pod's generated claims are left out: the controller makes them again.
            generated = kind == "ResourceClaim" and any(key(obj, o["name"]) in waiting for o in owners)
            exists = kind == "Namespace" and obj["metadata"]["name"] in builtin
            if not (generated or exists or (kind == "Pod" and key(obj) in waiting)):
                stages[order.get(kind, 1)].append(obj)
        with ThreadPoolExecutor(8) as pool:
            for stage in stages:
                list(pool.map(self.create, stage))
        return [{k: v for k, v in pod.items() if k != "status"} for pod in pending]
