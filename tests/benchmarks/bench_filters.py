"""How many nodes pass our filters and the real kube-scheduler's, for pods with random rules."""

import random
import re

from allocator.readers import assemble, read_objects
from allocator.scheduling import Scheduler, pending_pods
from tests.allocator.scheduling.shapes import random_node, random_pod
from tests.benchmarks.measuring import Figure
from tests.benchmarks.peer.scenario import schedule
from tests.builders import device_class, manifest, template


def run(seed):
    chance = random.Random(seed)
    nodes = [random_node(chance, f"n{number}") for number in range(24)]
    bound = [random_pod(chance, f"bound-{number}", chance.choice(nodes).name) for number in range(20)]
    pending = [manifest(random_pod(chance, f"pod-{number}")) for number in range(400)]
    # A terminating pod cannot be created.
    state = [manifest(item) for item in nodes + bound if not item.metadata.deletion_timestamp]
    scheduler = Scheduler(assemble(read_objects(state + pending), {}))
    ours = {pod.key: scheduler.attempt(pod).feasible.bit_count() for pod in pending_pods(scheduler.cluster)}

    # With a claim that no node can serve, no pod is bound, and each message counts the nodes that got that far.
    state.append(manifest(device_class()))
    state += [manifest(template("t")) | {"metadata": {"name": "t", "namespace": name}} for name in ("default", "other")]
    for pod in pending:
        pod["spec"]["resourceClaims"] = [{"name": "t", "resourceClaimTemplateName": "t"}]
    theirs = {
        name: sum(map(int, re.findall(r"(\d+) cannot allocate all claims", pod["message"])))
        for name, pod in schedule(state + pending).pods.items()
    }
    yield Figure("pods", len(ours))
    yield Figure("for which the number of nodes differs", sum(ours[name] != theirs[name] for name in ours), at_most=0)
