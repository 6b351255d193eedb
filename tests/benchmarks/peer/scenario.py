"""Runs pods through the real kube-scheduler.

Pods with a nodeName and claims with an allocation are the starting state; the other pods are scheduled in order.
"""

from __future__ import annotations

import contextlib
import http.client
import json
import threading
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from tests.benchmarks.peer.control_plane import ControlPlane, Json
from tests.benchmarks.peer.loader import GATE, Loader, key

FAILURES = {"Unschedulable": "unschedulable", "SchedulerError": "error"}


class PodWatch:
    """The latest state of every pod that changed after this was made."""

    def __init__(self, plane: ControlPlane) -> None:
        self.plane = plane
        self.pods: dict[str, Json] = {}
        self.changed = threading.Condition()
        version = plane.request("GET", "/api/v1/pods?limit=1")["metadata"]["resourceVersion"]
        path = f"/api/v1/pods?watch=1&timeoutSeconds=86400&resourceVersion={version}"
        threading.Thread(target=self._follow, args=(plane.send(plane.connect(), "GET", path),), daemon=True).start()

    def _follow(self, stream: Iterable[bytes]) -> None:
        with contextlib.suppress(OSError, ValueError, http.client.HTTPException):  # The server stopped.
            for line in stream:
                pod = json.loads(line)["object"]
                with self.changed:
                    self.pods[key(pod)] = pod
                    self.changed.notify_all()

    def outcome(self, name: str) -> Json | None:
        pod = self.pods.get(name, {})
        if node := pod.get("spec", {}).get("nodeName"):
            return {"outcome": "bound", "node": node}
        for condition in pod.get("status", {}).get("conditions", []):
            if condition["type"] == "PodScheduled" and condition.get("reason") in FAILURES:
                return {"outcome": FAILURES[condition["reason"]], "message": condition["message"]}
        return None

    def claims(self, name: str) -> dict[str, str | None]:
        """The pod's own name for each claim, mapped to `namespace/name` once that is known."""
        pod = self.pods.get(name, {})
        entries = pod.get("spec", {}).get("resourceClaims", []) + pod.get("status", {}).get("resourceClaimStatuses", [])
        return {e["name"]: key(pod, e["resourceClaimName"]) if "resourceClaimName" in e else None for e in entries}

    def wait(self, name: str, deadline: float, claims_only: bool = False) -> None:
        def done() -> bool:
            return name in self.pods and bool(all(self.claims(name).values()) if claims_only else self.outcome(name))

        with self.changed:
            while time.monotonic() < deadline and not self.changed.wait_for(done, 0.5):
                self.plane.check()


def cpu_seconds(plane: ControlPlane) -> float:
    """What the scheduler's own process has used so far."""
    metrics = plane.text("/metrics", plane.scheduler_port).splitlines()
    return next(float(line.split()[1]) for line in metrics if line.startswith("process_cpu_seconds_total "))


@dataclass(frozen=True)
class PeerRun:
    pods: dict[str, Json]  # `outcome` is bound, unschedulable, error or timeout; then `node` or `message`.
    cpu_seconds: float  # From releasing the first pod to the last outcome: no start-up and no loading.


def schedule(objects: list[Json], without: Collection[str] = (), timeout: float = 900) -> PeerRun:
    """`without` names feature gates to turn off."""
    with ControlPlane(without) as plane:
        loader = Loader(plane)
        pending = loader.load(objects)
        # A long backoff stops a pod that failed with an error from being retried out of order.
        plane.start_scheduling(podInitialBackoffSeconds=3600, podMaxBackoffSeconds=3600)
        watch = PodWatch(plane)
        # The pods are held until all their claims exist, so that they enter the queue in order.
        for pod in pending:
            loader.create(pod | {"spec": pod["spec"] | {"schedulingGates": [GATE]}})
        queue = [key(pod) for pod in pending]
        deadline = time.monotonic() + timeout
        for name in queue:
            watch.wait(name, deadline, claims_only=True)
        before = cpu_seconds(plane)
        for name in queue:
            path = "/api/v1/namespaces/{}/pods/{}".format(*name.split("/"))
            plane.request("PATCH", path, {"spec": {"schedulingGates": None}})
        for name in queue:
            watch.wait(name, deadline)
        with watch.changed:
            pods = {name: watch.outcome(name) or {"outcome": "timeout"} for name in queue}
        return PeerRun(pods, cpu_seconds(plane) - before)
