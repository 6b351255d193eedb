"""Short ways to write scheduling rules, and random nodes and pods that use them all."""

from allocator.model.base import from_plain, to_plain
from allocator.model.cluster import Cluster
from allocator.model.nodes import Node
from allocator.scheduling import Options, simulate
from tests.builders import node, pod

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def run(*objects, **options):
    """Each pod's result, by its name without the namespace."""
    return {result.name.partition("/")[2]: result for result in simulate(Cluster(objects), Options(**options)).pods}


def nodes_of(results):
    return {name: result.node for name, result in results.items()}


def app(name):
    return {"labels": {"app": name}}


def term(name, key=HOSTNAME, **fields):
    return {"topologyKey": key, "labelSelector": {"matchLabels": {"app": name}}} | fields


def spread(name, key=ZONE, **fields):
    return term(name, key, maxSkew=1, whenUnsatisfiable="DoNotSchedule") | fields


def taint(key, effect="NoSchedule"):
    return {"taints": [{"key": key, "effect": effect}]}


def random_node(chance, name):
    labels = {ZONE: chance.choice("abc"), "rack": str(chance.randrange(4))}
    effects = ["NoSchedule", "PreferNoSchedule", "PreferNoSchedule"]
    taints = [{"key": key, "effect": chance.choice(effects)} for key in ("x", "y") if chance.random() < 0.15]
    made = node(
        name,
        {key: value for key, value in labels.items() if chance.random() < 0.9},
        {"taints": taints, "unschedulable": chance.random() < 0.05},
        cpu=chance.choice([4, 8, 16]),
        memory=chance.choice(["8Gi", "32Gi"]),
        pods=chance.choice([3, 110]),
        **({"example.com/fpga": 2} if chance.random() < 0.4 else {}),
    )
    plain = to_plain(made)
    plain["status"]["images"] = [{"names": ["big:latest"], "sizeBytes": 900 * 2**20}] * (chance.random() < 0.3)
    return from_plain(plain, Node)


def random_pod(chance, name, node_name=""):
    def some(make, likelihood=0.15):
        return [make() for _ in range(chance.choice([1, 1, 2]))] if chance.random() < likelihood else []

    def requirement(key, values):
        operator = chance.choice(["In", "In", "NotIn", "Exists", "DoesNotExist"])
        listed = chance.sample(values, 2) if operator.endswith("In") else []
        return {"matchExpressions": [{"key": key, "operator": operator, "values": listed}]}

    def labelled():
        selector = chance.choice([{"matchLabels": {"app": chance.choice("pqr")}}, requirement("app", "pqr")])
        key = chance.choice([HOSTNAME, ZONE, "rack"])
        return {"topologyKey": key, "labelSelector": selector if chance.random() < 0.95 else None}

    def pod_term():
        return labelled() | chance.choice([{}, {}, {"namespaces": ["other"]}, {"namespaceSelector": {}}])

    def side():
        weighted = some(lambda: {"weight": chance.choice([1, 10, 100]), "podAffinityTerm": pod_term()})
        return {REQUIRED: some(pod_term, 0.1), PREFERRED: weighted}

    def constraint():
        hard = chance.random() < 0.5
        return labelled() | {
            "maxSkew": chance.choice([1, 2]),
            "whenUnsatisfiable": "DoNotSchedule" if hard else "ScheduleAnyway",
            "minDomains": chance.choice([1, 1, 3]) if hard else 1,
            "nodeAffinityPolicy": chance.choice(["Honor", "Ignore"]),
            "nodeTaintsPolicy": chance.choice(["Honor", "Ignore"]),
        }

    required = some(lambda: requirement(ZONE, "abc"))
    preferred = some(lambda: {"weight": chance.choice([1, 5, 50]), "preference": requirement("rack", "0123")})
    requests = {"cpu": chance.choice(["500m", 1, 3]), "memory": chance.choice(["1Gi", "6Gi"])}
    requests = {name: amount for name, amount in requests.items() if chance.random() < 0.8}
    container = {
        "name": "main",
        "image": chance.choice(["big", "small"]),
        "resources": {"requests": requests, "limits": {"example.com/fpga": 1} if chance.random() < 0.1 else {}},
        "ports": [{"hostPort": port, "containerPort": port} for port in (80, 443) if chance.random() < 0.1],
    }
    owner = chance.choice([{"name": "u", "uid": "u"}, {"name": "v", "uid": "v"}])
    owner |= {"apiVersion": "apps/v1", "kind": "ReplicaSet", "controller": True}
    metadata = app(chance.choice("pqr")) | {
        "namespace": chance.choice(["default", "default", "other"]),
        "ownerReferences": [owner] if chance.random() < 0.4 else [],
        "deletionTimestamp": "2026-01-01T00:00:00Z" if node_name and chance.random() < 0.1 else None,
    }
    return pod(
        name,
        metadata=metadata,
        nodeName=node_name,
        containers=[container],
        nodeSelector={"rack": "1"} if chance.random() < 0.05 else {},
        tolerations=some(lambda: {"key": chance.choice(["x", "y", ""]), "operator": "Exists"}, 0.3),
        topologySpreadConstraints=list({made["topologyKey"]: made for made in some(constraint, 0.3)}.values()),
        affinity={
            "nodeAffinity": {REQUIRED: {"nodeSelectorTerms": required} if required else None, PREFERRED: preferred},
            "podAffinity": side(),
            "podAntiAffinity": side(),
        },
    )
