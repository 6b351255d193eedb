"""Small seeded clusters that mix every kind of resource and rule."""

import random

from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from tests import builders as b
from tests import hardware
from tests.allocator.scheduling.groups.racks import pod_group
from tests.allocator.sharing import hami

ROOT = f"{b.GPU}/root"
LINK = "link.example.com"
HOSTNAME = "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def attribute(name, value, driver=b.GPU):
    return f"device.attributes['{driver}'].{name} == '{value}'"


TEMPLATES = [
    *(b.template(f"gpus-{count}", b.request(count=count)) for count in (1, 2, 3, 5)),
    b.template("pair", b.request(count=2), constraints=[{"matchAttribute": ROOT}]),
    b.template("apart", b.request(count=2), constraints=[{"distinctAttribute": ROOT}]),
    b.template("both", b.request("a", 2), b.request("b", 1, attribute("model", "big"))),
    b.template("either", {"name": "gpu", "firstAvailable": [b.exactly(n) | {"name": f"n{n}"} for n in (4, 2)]}),
    b.template("all", b.request(allocationMode="All")),
    b.template("typo", b.request(count=3, selector=attribute("Model", "big"))),
    b.template("value", b.request(selector=attribute("model", "Big"))),
    b.template("class", b.request(deviceClassName="gpu.example.org")),
    b.template("link", b.request(deviceClassName=LINK, capacity={"requests": {"speed": "40G"}})),
    *(
        b.template(
            name,
            b.request(
                deviceClassName=hardware.NVIDIA,
                selector=f"device.attributes['{hardware.NVIDIA}'].?profile.orValue('') == '{name}'",
            ),
        )
        for name in ("1g", "3g", "4g")
    ),
]


def _rule(rng):
    term = {"topologyKey": rng.choice([HOSTNAME, "rack"]), "labelSelector": {"matchLabels": {"app": rng.choice("xy")}}}
    spread = term | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return rng.choice(
        [
            {"affinity": {"podAntiAffinity": {REQUIRED: [term]}}},
            {"affinity": {"podAffinity": {REQUIRED: [term]}}},
            {"topologySpreadConstraints": [spread]},
            {"nodeSelector": {"rack": rng.choice("019")}},
            *[{}] * 9,
        ]
    )


def shape(rng):
    """The arguments of a pod, after its name."""
    amounts = {"cpu": rng.choice([1, 2, 3, 4, 6]), "memory": rng.choice(["1Gi", "1Gi", "12Gi"])}
    container = {"name": "main", "resources": {rng.choice(["requests", "requests", "limits"]): amounts}}
    if rng.random() < 0.1:
        container["ports"] = [{"hostPort": 80}]
    names = list(dict.fromkeys(rng.choice(TEMPLATES).name for _ in range(rng.choice([0, 1, 1, 1, 1, 2]))))
    fields = {"containers": [container], "metadata": {"labels": {"app": rng.choice("xy")}}, **_rule(rng)}
    if rng.random() < 0.12:
        share = {"nvidia.com/gpu": 1, "nvidia.com/gpumem": rng.choice([9000, 25000]), "nvidia.com/gpucores": 20}
        container["resources"] = {"limits": share}
        return fields
    return fields | {"templates": names}


def _gpu_node(rng, name):
    devices = [
        b.device(
            f"gpu-{n}", hardware.TAINT if rng.random() < 0.12 else None, root=n // 2, model=rng.choice(["big", "small"])
        )
        for n in range(rng.choice([2, 4, 6]))
    ]
    yield b.resource_slice(name, devices)
    free = [device["name"] for device in devices if rng.random() < 0.6]
    rng.shuffle(free)
    while free:
        held = [free.pop() for _ in range(min(len(free), rng.choice([1, 1, 2, 3])))]
        pod, claim = b.running(f"{name}-{held[0]}", name, *held, requests={"cpu": rng.choice([1, 2])})
        pod.metadata.labels["app"] = rng.choice("xyz")
        yield from (pod, claim)
        if rng.random() < 0.2:
            yield b.pod(f"{pod.name}-twin", claims=[claim.name], nodeName=name, status={"phase": "Running"})


def world(seed, pending=6):
    rng = random.Random(seed)
    objects = [*map(b.device_class, (b.GPU, LINK, hardware.NVIDIA)), *TEMPLATES]
    facts = {}
    for number in range(rng.randint(1, 4)):
        name, kind = f"n{number}", rng.choice(["gpu", "gpu", "gpu", "mig", "hami"])
        taints = {"taints": [{"key": "team", "value": "a", "effect": "NoSchedule"}] if rng.random() < 0.15 else []}
        if kind == "hami":
            objects += [hardware.hami_node(name)]
            objects += [hardware.hami_pod(f"{name}-{n}", name, 12000, 20, n % 2) for n in range(rng.randint(0, 5))]
            continue
        objects.append(b.node(name, {"rack": str(number % 2)}, taints, cpu=14, memory="32Gi", pods=rng.choice([6, 20])))
        objects += hardware.mig_slices(name, 1) if kind == "mig" else _gpu_node(rng, name)
        if rng.random() < 0.4:
            options = {"full-pcpus-only": "true"} if rng.random() < 0.3 else {}
            settings = KubeletSettings("static", options, "single-numa-node", reserved_system_cpus="0,8")
            facts[name] = NodeFacts(hardware.machine(), settings)
    if rng.random() < 0.5:
        link = b.device("link", {"allowMultipleAllocations": True, "capacity": {"speed": {"value": "100G"}}})
        where = rng.choice([{"node_name": "n0"}, {"node_name": "", "allNodes": True, "pool": {"name": "fabric"}}])
        objects.append(b.resource_slice(devices=[link], driver=LINK, **where))
    shapes = [shape(rng) for _ in range(max(2, pending // 2))]
    for number in range(pending):
        objects.append(b.pod(f"pod-{number}", **rng.choice(shapes)))
    return Cluster(objects, facts)


def busy_world(seed, pending=8):
    """The same with priorities, controllers, pod groups and pending pods that share a claim."""
    rng = random.Random(f"busy {seed}")
    shapes = [shape(rng) for _ in range(max(2, pending // 3))]
    objects = [b.claim("shared", b.request(count=rng.choice([1, 2, 3])))]
    for number in range(pending):
        fields = rng.choice(shapes) | {"priority": rng.choice([0, 0, 0, 10, 2_000_000_000 * (number == 0)])}
        kind = rng.choice(["sharer", "owned", "group", *["plain"] * 5])
        if kind == "sharer":
            fields |= {"templates": [], "claims": ["shared"]}
        elif kind == "owned":
            owner = {"kind": "ReplicaSet", "name": rng.choice("ab"), "controller": True}
            fields |= {"metadata": fields["metadata"] | {"ownerReferences": [owner]}}
        if kind == "group":
            name, size = f"group-{number}", rng.choice([2, 2, 3])
            objects.append(pod_group(name, rng.choice([0, 1, size - 1, size, size]), rng.choice(["rack", ""])))
            objects += [b.pod(f"{name}-{n}", **fields, schedulingGroup={"podGroupName": name}) for n in range(size)]
        else:
            objects.append(b.pod(f"pod-{number}", **fields))
    return world(seed, pending=0).changed(put=objects)


def uneven_world(seed, pending=8):
    """Nodes that differ in every amount, and pods and gangs that ask for too much or have a typo."""
    rng = random.Random(f"uneven {seed}")
    objects, facts = [b.device_class(), *TEMPLATES], {}
    for number in range(rng.randint(3, 6)):
        name = f"n{number}"
        if rng.random() < 0.3:
            memory = rng.choice([16000, 24000, 40000])
            objects.append(hami.gpu_node(name, rng.choice([1, 2, 4]), devmem=memory))
            for n in range(rng.randint(0, 2)):
                share = rng.choice([4000, 8000])
                objects.append(hami.running(f"{name}-{n}", name, f"{name}-0,NVIDIA,{share},0:;", hami.gpu(1, share)))
            continue
        objects.append(b.node(name, {"rack": str(number % 2)}, cpu=rng.choice([8, 10, 14]), memory="32Gi"))
        objects += _gpu_node(rng, name)
        if rng.random() < 0.3:
            settings = KubeletSettings("static", {}, "single-numa-node", reserved_system_cpus="0,8")
            facts[name] = NodeFacts(hardware.machine(), settings)
    for number in range(pending):
        amounts = {"cpu": rng.choice([1, 1, 2, 9, 20]), "memory": rng.choice(["1Gi", "1Gi", "20Gi", "48Gi"])}
        fields = {
            "containers": [{"name": "main", "resources": {rng.choice(["requests", "limits"]): amounts}}],
            "templates": [rng.choice(["gpus-1", "gpus-2", "gpus-3", "gpus-5", "pair", "both", "typo", "value"])],
        }
        if (kind := rng.random()) < 0.25:
            objects.append(hami.pod(f"pod-{number}", hami.gpu(rng.choice([1, 1, 3]), rng.choice([15000, 50000]))))
        elif kind < 0.5:
            name, size = f"group-{number}", rng.choice([2, 3])
            objects.append(pod_group(name, size, rng.choice(["rack", ""])))
            objects += [b.pod(f"{name}-{n}", **fields, schedulingGroup={"podGroupName": name}) for n in range(size)]
        else:
            objects.append(b.pod(f"pod-{number}", **fields))
    return Cluster(objects, facts)
