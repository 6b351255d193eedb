"""Nine families of claims on which kube-scheduler's search blows up, at any size.

Each function takes a seeded Random and gives a node's objects, its pending claims, and whether they fit (None if
that is not known by construction).
"""

from typing import NamedTuple

from allocator.model.cluster import Cluster
from tests import builders
from tests.builders import GPU, claim, counters, device, exactly, request, where

NODE = "node"
NUMA, ROOT = f"{GPU}/numa", f"{GPU}/root"
MIG_PROFILES = {  # Memory slices, sevenths of the compute, starts.
    "1g.5gb": (1, 1, range(7)),
    "1g.10gb": (2, 1, (0, 2, 4, 6)),
    "2g.10gb": (2, 2, (0, 2, 4)),
    "3g.20gb": (4, 3, (0, 4)),
    "4g.20gb": (4, 4, (0,)),
    "7g.40gb": (8, 7, (0,)),
}
TPU_SHAPES = ((1, 1), (1, 2), (2, 1), (2, 2), (2, 4), (4, 4))


class Case(NamedTuple):
    cluster: Cluster
    claims: list[str]
    fits: bool | None


def case(random, devices, held, claims, fits, counter_sets=()):
    """`held` maps device names to the fields of their results."""
    batches = [{"devices": devices[start : start + 64]} for start in range(0, len(devices), 64)]
    batches += [{"devices": [], "sharedCounters": counter_sets}] if counter_sets else []
    pool = {"resourceSliceCount": len(batches)}
    names = random.sample(range(len(batches)), len(batches))
    slices = [builders.resource_slice(NODE, name=f"s{n}", pool=pool, **b) for n, b in zip(names, batches, strict=True)]
    results = [{"request": "gpu", "driver": GPU, "pool": NODE, "device": name, **more} for name, more in held.items()]
    running = claim("running", status={"allocation": {"devices": {"results": results}}})
    objects = [builders.node(NODE), builders.device_class(), *slices, running, *claims]
    return Case(Cluster(objects), [each.key for each in claims], fits)


def cpus_with_free(random, cpus, free_by_node):
    size = cpus // len(free_by_node)
    devices = [device(f"cpu-{i}", kind="cpu", core=i // 2, numa=i // size) for i in range(size * len(free_by_node))]
    busy = [node * size + i for node, free in enumerate(free_by_node) for i in random.sample(range(size), size - free)]
    return devices, {f"cpu-{i}": {} for i in busy}


def numa_gap(random, cpus, nodes, count, fits):
    """Every NUMA node is one CPU short, but perhaps the last."""
    devices, held = cpus_with_free(random, cpus, [count - 1] * (nodes - 1) + [count - 1 + fits])
    return case(random, devices, held, [claim("c", request(count=count), constraints=[{"matchAttribute": NUMA}])], fits)


def overlap(random, cpus, broad, narrow, fits):
    """A request for any CPUs comes before two that need all of the first few."""
    devices, _ = cpus_with_free(random, cpus, [cpus])
    io = request("io", narrow + narrow % 2 + (not fits), where(f"core < {narrow}"))
    realtime = request("realtime", narrow // 2 * 2, where(f"core < {narrow // 2}"))
    return case(random, devices, {}, [claim("a", request(count=broad)), claim("b", io, realtime)], fits)


def aligned(random, cpus, nodes, count, fits):
    """CPUs abound, but two GPUs and a NIC are free under one root on one NUMA node at most."""
    devices, held = cpus_with_free(random, cpus, [cpus // nodes * 3 // 4] * nodes)
    lucky = random.randrange(2 * nodes) if fits else None
    for root in range(2 * nodes):
        for kind in ("gpu", "nic"):
            devices += [device(f"{kind}-{root}-{i}", kind=kind, numa=root // 2, root=root) for i in range(2)]
        held |= {} if root == lucky else {f"gpu-{root}-0": {}} if root % 2 else {f"nic-{root}-{i}": {} for i in (0, 1)}
    requests = [request(kind, n, where(f"kind == '{kind}'")) for kind, n in (("cpu", count), ("gpu", 2), ("nic", 1))]
    constraints = [{"matchAttribute": NUMA}, {"matchAttribute": ROOT, "requests": ["gpu", "nic"]}]
    return case(random, devices, held, [claim("c", *requests, constraints=constraints)], fits)


def mig_counters(slices, compute):
    return counters(compute=14 * compute, **{f"slice-{i}": 1 for i in slices})


def mig_counter_set(gpu):
    return {"name": f"gpu-{gpu}", "counters": mig_counters(range(8), 7)}


def mig_device(gpu, name, start, **attributes):
    size, compute, _ = MIG_PROFILES[name]
    drawn = {"counterSet": f"gpu-{gpu}", "counters": mig_counters(range(start, start + size), compute)}
    return device(f"gpu-{gpu}-{name}-{start}", {"consumesCounters": [drawn]}, **attributes)


def mig_packing(random, gpus, idle, profiles):
    devices = [
        mig_device(gpu, name, start, profile=name)
        for gpu in range(gpus)
        for name, (_, _, starts) in MIG_PROFILES.items()
        for start in starts
    ]
    sets = [mig_counter_set(gpu) for gpu in range(gpus)]
    held = {f"gpu-{gpu}-7g.40gb-0": {} for gpu in random.sample(range(gpus), gpus - idle)}
    requests = [request(f"r{i}", n, where(f"profile == '{name}'")) for i, (name, n) in enumerate(profiles.items())]
    return case(random, devices, held, [claim("c", *requests)], None, sets)


def tpu_windows(random, blocks, idle, broken, sizes):
    """Every rectangle of a 4 by 8 grid of trays is a device."""

    def trays(rows, columns):
        return counters(**{f"tray-{row}-{column}": 4 for row in rows for column in columns})

    devices = [
        device(
            f"{block}-{high}x{wide}-{row}-{column}",
            {
                "consumesCounters": [
                    {"counterSet": f"b{block}", "counters": trays(range(row, row + high), range(column, column + wide))}
                ]
            },
            trays=high * wide,
        )
        for block in range(blocks)
        for high, wide in TPU_SHAPES
        for row in range(5 - high)
        for column in range(9 - wide)
    ]
    free = random.sample(range(blocks), idle)
    held = {f"{block}-4x4-0-{column}": {} for block in range(blocks) if block not in free for column in (0, 4)}
    singles = [f"{block}-1x1-{row}-{column}" for block in free for row in range(4) for column in range(8)]
    held |= {name: {} for name in random.sample(singles, broken)}
    requests = [request(f"r{size}", count, where(f"trays == {size}")) for size, count in sizes.items()]
    sets = [{"name": f"b{block}", "counters": trays(range(4), range(8))} for block in range(blocks)]
    return case(random, devices, held, [claim("c", *requests)], None, sets)


def distinct_ports(random, ports, functions, fits):
    """One function of every port, of which the last request needs the first."""
    devices = [device(f"nic-{port}-{i}", port=port) for port in range(ports) for i in range(functions)]
    rails = [request(f"rail-{i}") for i in range(ports - fits)]
    wanted = claim(
        "c", *rails, request("last", 1, where("port == 0")), constraints=[{"distinctAttribute": f"{GPU}/port"}]
    )
    return case(random, devices, {}, [wanted], fits)


def capacity_packing(random, gpus, idle, pieces, fits):
    """Shares that fill the idle GPUs exactly, smallest first; or small ones and one large one too many."""
    memory = {"value": "80Gi", "requestPolicy": {"default": "80Gi", "validRange": {"min": "1Gi", "step": "1Gi"}}}
    devices = [
        device(f"gpu-{i}", {"allowMultipleAllocations": True, "capacity": {"memory": memory}}) for i in range(gpus)
    ]
    share = {"shareID": "share", "consumedCapacity": {"memory": "78Gi"}}
    held = {f"gpu-{i}": share for i in random.sample(range(gpus), gpus - idle)}
    if fits:
        largest = random.choice((39, 77)) // (pieces - 1)
        small = [[random.randint(3, largest) for _ in range(pieces - 1)] for _ in range(idle)]
        sizes = [size for some in small for size in (*some, 80 - sum(some))]
    else:
        sizes = [random.randint(3, 5) for _ in range(idle * (pieces - 1))]
        sizes += [random.randint(41, 44) for _ in range(idle + 1)]
    requests = [
        request(f"r{i}", capacity={"requests": {"memory": f"{size}Gi"}}) for i, size in enumerate(sorted(sizes))
    ]
    return case(random, devices, held, [claim("c", *requests)], fits)


def one_too_many(random, cpus, counts):
    devices, held = cpus_with_free(random, cpus, [sum(counts) - 1])
    return case(random, devices, held, [claim(f"c{i}", request(count=n)) for i, n in enumerate(counts)], False)


def fallback_chain(random, cpus, nodes, free, counts, claims):
    """Claims that each want one NUMA node, and settle for fewer CPUs if they must."""
    devices, held = cpus_with_free(random, cpus, [free] * nodes)
    chain = {"name": "cpus", "firstAvailable": [{"name": f"n{count}", **exactly(count)} for count in counts]}
    pending = [claim(f"c{i}", chain, constraints=[{"matchAttribute": NUMA}]) for i in range(claims)]
    return case(random, devices, held, pending, free // min(counts) * nodes >= claims)


def any_size(random):
    """One case of each family, at a size drawn at random."""
    fits = random.random() < 0.6
    idle, nodes = random.randint(4, 10), random.choice((4, 8, 16))
    profiles = random.sample(list(MIG_PROFILES)[:5], 3)
    profiles.sort(key=list(MIG_PROFILES).index)
    blocks, sizes = random.randint(2, 3), sorted(random.sample((1, 2, 4, 8, 16), random.randint(1, 3)))
    trays = {
        size: min(32 // len(sizes), max(1, random.randint(26, 34) * blocks // len(sizes) // size)) for size in sizes
    }
    return {
        numa_gap: (random.choice((1024, 2048, 4096)), nodes * 2, random.randint(12, 32), fits),
        overlap: (random.choice((256, 1024, 4096)), random.randint(8, 32), random.randint(4, 15), fits),
        aligned: (random.choice((1024, 2048)), nodes, random.randint(8, 28), fits),
        mig_packing: (idle * 3, idle, {name: min(10, idle + random.randint(-2, 2)) for name in profiles}),
        tpu_windows: (blocks * 2 + 2, blocks, random.randint(0, 5), trays),
        distinct_ports: (random.randint(6, 24), random.choice((32, 64, 128)), fits),
        capacity_packing: (256, min(idle, 31 // (pieces := random.randint(2, 4))), pieces, fits),
        one_too_many: (random.choice((512, 4096)), [random.randint(12, 32) for _ in range(random.randint(1, 4))]),
        fallback_chain: (1024, nodes, random.randint(15, 31), (24, 16, 8), random.randint(nodes, 2 * nodes + 1)),
    }
