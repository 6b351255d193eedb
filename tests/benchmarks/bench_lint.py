"""Lint's agreement with a real API server, and what typing in the selector tester costs on a large cluster."""

import time
from statistics import median

from allocator.analysis.selectors import Catalogue, try_selector
from allocator.model.gates import FeatureGates
from allocator.readers import load
from tests.allocator.analysis.lint.api_cases import CASES, refusals
from tests.benchmarks.measuring import Figure, generated_file
from tests.benchmarks.peer.control_plane import ApiError, ControlPlane

GATES = FeatureGates()
COLLECTIONS = {
    "ResourceSlice": "resourceslices",
    "DeviceClass": "deviceclasses",
    "ResourceClaim": "namespaces/default/resourceclaims",
    "ResourceClaimTemplate": "namespaces/default/resourceclaimtemplates",
}
TYPED = "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].productName == 'NVIDIA H100 80GB'"


def is_refused(plane, plain):
    try:
        plane.request("POST", f"/apis/resource.k8s.io/v1/{COLLECTIONS[plain['kind']]}?dryRun=All", plain)
    except ApiError:
        return True
    return False


def agreement():
    cases = {name: case.plain for name, case in CASES.items() if not case.since_1_35}
    with ControlPlane() as plane:
        differing = [name for name, plain in cases.items() if is_refused(plane, plain) != bool(refusals(plain))]
    yield Figure(
        f"Of {len(cases)} objects, judged unlike the API server {differing or ''}", len(differing), "", at_most=0
    )


def run(seed):
    yield from agreement()
    with generated_file(5000, 0, seed) as path:
        yield from keystrokes(load([path]))


def keystrokes(cluster):
    """Those that leave an expression that compiles, its quote being closed. The others cost next to nothing."""
    catalogue, times = Catalogue(cluster.slices.values(), GATES), []
    for end in range(len(TYPED) + 1):
        start = time.process_time()
        if not try_selector(catalogue, {}, TYPED[:end] + "'" * (TYPED[:end].count("'") % 2)).problem:
            times.append(1000 * (time.process_time() - start))
    yield Figure("A keystroke in the tester at 5,000 nodes, median", median(times), "ms")
    yield Figure("A keystroke in the tester at 5,000 nodes, worst", max(times), "ms")
