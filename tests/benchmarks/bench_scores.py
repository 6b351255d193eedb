"""Our node scores against the real kube-scheduler's: the node it takes must be among our highest."""

import random
from unittest.mock import patch

from allocator.readers import assemble, read_objects
from allocator.scheduling import Scheduler, resource_scores
from tests.benchmarks.measuring import Figure
from tests.benchmarks.peer.scenario import schedule

NODES, PODS = 12, 200
HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
APPS, SOFT_TAINTS = ("a", "b", "c", "d"), ("old", "noisy")
IMAGES = {"small:1": 90 * 2**20, "medium:1": 700 * 2**20, "large:1": 3000 * 2**20}


def some(chance, items, share):
    return [item for item in items if chance.random() < share]


def node(chance, name):
    labels = {HOSTNAME: name, "disk": chance.choice(("ssd", "hdd"))}
    labels |= {ZONE: f"zone-{chance.randrange(3)}"} if chance.random() < 0.9 else {}
    room = {"cpu": str(chance.randrange(24, 96)), "memory": f"{chance.randrange(64, 400)}Gi", "pods": "110"}
    images = [{"names": [image], "sizeBytes": IMAGES[image]} for image in some(chance, IMAGES, 0.4)]
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": [{"key": key, "effect": "PreferNoSchedule"} for key in some(chance, SOFT_TAINTS, 0.2)]},
        "status": {"capacity": room, "allocatable": room, "images": images},
    }


def container(chance, name):
    amounts = {"cpu": f"{chance.randrange(50, 3000)}m", "memory": f"{chance.randrange(100, 12000)}Mi"}
    requests = dict(some(chance, amounts.items(), 0.85))
    return {"name": name, "image": chance.choice([*IMAGES, "other:1"]), "resources": {"requests": requests}}


def preferences(chance):
    def app_in(key):
        return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": chance.choice(APPS)}}}

    def weighted(field, terms):
        return {PREFERRED: [{"weight": chance.randrange(1, 101), field: term} for term in terms]}

    liked = some(chance, [("disk", "ssd"), (ZONE, "zone-1")], 0.2)
    terms = [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]} for key, value in liked]
    return {
        "affinity": {
            "nodeAffinity": weighted("preference", terms),
            "podAffinity": weighted("podAffinityTerm", map(app_in, some(chance, (HOSTNAME, ZONE), 0.05))),
            "podAntiAffinity": weighted("podAffinityTerm", map(app_in, some(chance, (HOSTNAME, ZONE), 0.05))),
        },
        "topologySpreadConstraints": [
            app_in(key) | {"maxSkew": chance.randrange(1, 4), "whenUnsatisfiable": "ScheduleAnyway"}
            for key in some(chance, (HOSTNAME, ZONE), 0.2)
        ],
        "tolerations": [{"key": key, "operator": "Exists"} for key in some(chance, SOFT_TAINTS, 0.6)],
    }


def pod(chance, name):
    spec = {
        "containers": [container(chance, f"main-{number}") for number in range(chance.randrange(1, 3))],
        "initContainers": [
            container(chance, "init") | chance.choice(({}, {"restartPolicy": "Always"}))
            for _ in some(chance, [None], 0.2)
        ],
    }
    metadata = {"name": name, "namespace": "default", "labels": {"app": chance.choice(APPS)}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec | preferences(chance)}


def replay(objects, theirs):
    """Each pod goes where kube-scheduler put it, so that one tie does not change all that follows."""
    cluster = assemble(read_objects(objects))
    scheduler = Scheduler(cluster)
    for key, item in cluster.pods.items():
        best, taken = scheduler.attempt(item).best(), scheduler.nodes.only.get(theirs[key].get("node"), 0)
        yield key, best, taken
        scheduler.place(item, taken)


def run(seed):
    chance = random.Random(seed)
    objects = [node(chance, f"node-{number}") for number in range(NODES)]
    objects += [pod(chance, f"pod-{number:03}") for number in range(PODS)]
    theirs = schedule(objects).pods
    # 1.34 scores the balance that results, not its change, and skips that for a pod without requests.
    with patch.object(resource_scores, "balance_gain", lambda _before, after: after):
        choices = list(replay(objects, theirs))
    pods = {f"default/{item['metadata']['name']}": item["spec"] for item in objects[NODES:]}
    compared = [choice for choice in choices if has_requests(pods[choice[0]])]
    differing = [key for key, best, taken in compared if not (best & taken or best == taken)]
    yield Figure("pods compared", len(compared))
    yield Figure("of which one node scores highest", sum(best.bit_count() == 1 for _, best, _ in compared))
    yield Figure("placed on a node that is not among our highest", len(differing), at_most=0)
    yield from (Figure(f"  {key}", 1) for key in differing)


def has_requests(spec):
    return any(each["resources"]["requests"] for each in (*spec["containers"], *spec["initContainers"]))
