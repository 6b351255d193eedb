"""Families of pods with many claims that nearly fill a node, and that compete for several things at once.

Each function takes a seeded Random and a number of cards, and gives a `Case`. The claims are cut from a real filling of
the node and shuffled. Half of the time one is then swapped for another, after which they may or may not fit.
"""

from itertools import pairwise

from tests.allocator.dra.families import MIG_PROFILES, NUMA, ROOT, case, mig_counter_set, mig_device
from tests.builders import GPU, claim, counters, device, exactly, request, where

CARD = f"{GPU}/card"
SAME_CARD, OTHER_CARDS = {"matchAttribute": CARD}, {"distinctAttribute": CARD}
SMALL_PROFILES = list(MIG_PROFILES)[:5]


def profile(name):
    return where(f"kind == '{name}'")


def requests_for(profiles):
    return [request(f"r{i}", profiles.count(name), profile(name)) for i, name in enumerate(dict.fromkeys(profiles))]


def card_filling(random):
    """Profiles and starts, added at random until no other fits."""
    filling, slices, compute = [], set(), 0
    while True:
        fitting = [
            (name, start)
            for name in SMALL_PROFILES
            for size, sevenths, starts in [MIG_PROFILES[name]]
            for start in starts
            if compute + sevenths <= 7 and slices.isdisjoint(range(start, start + size))
        ]
        if not fitting:
            return filling
        name = random.choice(list(dict.fromkeys(name for name, _ in fitting)))
        start = random.choice([start for other, start in fitting if other == name])
        filling.append((name, start))
        slices |= set(range(start, start + MIG_PROFILES[name][0]))
        compute += MIG_PROFILES[name][1]


def cut(random, items, most):
    pieces = []
    while items:
        size = random.randint(1, most)
        pieces, items = [*pieces, items[:size]], items[size:]
    return pieces


class MigNode:
    """Two cards to a PCIe root and four to a NUMA node. `left` has, by card, the profiles that would fill it."""

    def __init__(self, random, cards):
        self.random = random
        self.sets = [mig_counter_set(card) for card in range(cards)]
        self.devices = [
            mig_device(card, name, start, kind=name, card=card, root=card // 2, numa=card // 4)
            for card in range(cards)
            for name, (_, _, starts) in MIG_PROFILES.items()
            for start in starts
        ]
        self.held, self.left = {}, []
        used = random.choice((0, 0.25))
        for card in range(cards):
            filling = card_filling(random)
            taken = [each for each in filling if random.random() < used]
            self.held |= {f"gpu-{card}-{name}-{start}": {} for name, start in taken}
            self.left.append([name for name, start in filling if (name, start) not in taken])
        self.is_planted = random.random() < 0.5

    def shuffled(self, groups):
        groups = self.random.sample(groups, len(groups))
        if groups and not self.is_planted:
            groups[0] = [self.random.choice(SMALL_PROFILES), *groups[0][1:]]
        return self.random.sample(groups, len(groups))

    def groups_on_one_card(self):
        return self.shuffled([group for left in self.left for group in cut(self.random, left, 3)])

    def case(self, claims, more_devices=()):
        fits = self.is_planted or None
        return case(self.random, [*self.devices, *more_devices], self.held, claims, fits, self.sets)


def mig_on_one_card(random, cards):
    """Each claim wants a few partitions of one card."""
    node = MigNode(random, cards)
    groups = node.groups_on_one_card()
    return node.case([claim(f"c{i}", *requests_for(each), constraints=[SAME_CARD]) for i, each in enumerate(groups)])


def mig_with_fallbacks(random, cards):
    """The same, but some claims would rather have a larger partition first."""
    node = MigNode(random, cards)
    claims = []
    for index, (first, *others) in enumerate(node.groups_on_one_card()):
        names = [*SMALL_PROFILES[SMALL_PROFILES.index(first) + 1 :][:1] * random.randint(0, 1), first]
        alternatives = [{"name": f"a{i}", **exactly(1, profile(name))} for i, name in enumerate(names)]
        leading = {"name": "main", "firstAvailable": alternatives}
        claims.append(claim(f"c{index}", leading, *requests_for(others), constraints=[SAME_CARD]))
    return node.case(claims)


def mig_on_other_cards(random, cards):
    """Each claim wants replicas that share no card."""
    node = MigNode(random, cards)
    groups, left = [], [list(each) for each in node.left]
    while open_cards := [each for each in left if each]:
        chosen = random.sample(open_cards, min(len(open_cards), random.randint(2, 4)))
        groups.append([each.pop() for each in chosen])
    groups = node.shuffled(groups)
    return node.case([claim(f"c{i}", *requests_for(each), constraints=[OTHER_CARDS]) for i, each in enumerate(groups)])


def mig_with_nics(random, cards):
    """Partitions of one card, and for some claims one of the few virtual functions under its PCIe root."""
    node = MigNode(random, cards)
    functions = [device(f"vf-{root}-{i}", kind="vf", root=root) for root in range(cards // 2) for i in range(2)]
    groups = [(card // 2, group) for card, left in enumerate(node.left) for group in cut(random, left, 3)]
    random.shuffle(groups)
    unused = [2] * (cards // 2)
    claims = []
    for index, (root, group) in enumerate(groups):
        group = group if index or node.is_planted else [random.choice(SMALL_PROFILES), *group[1:]]
        parts = requests_for(group)
        constraints = [SAME_CARD | {"requests": [each["name"] for each in parts]}]
        if unused[root]:
            unused[root] -= 1
            parts, constraints = [*parts, request("nic", 1, profile("vf"))], [*constraints, {"matchAttribute": ROOT}]
        claims.append(claim(f"c{index}", *parts, constraints=constraints))
    return node.case(random.sample(claims, len(claims)), functions)


def mig_of_every_sort(random, cards):
    """Claims on one card, on one NUMA node with CPUs, or on any cards, beside a claim for any CPUs."""
    node = MigNode(random, cards)
    cpus = [device(f"cpu-{i}", kind="cpu", numa=i // 32) for i in range(8 * cards)]
    claims = [claim("cpus", request("cpu", cards, profile("cpu")))]
    for index, group in enumerate(node.groups_on_one_card()):
        parts = requests_for(group)
        constraints = random.choice(([SAME_CARD], [SAME_CARD], [{"matchAttribute": NUMA}], []))
        parts += [request("cpu", 2, profile("cpu"))] if constraints and SAME_CARD not in constraints else []
        claims.append(claim(f"c{index}", *parts, constraints=constraints))
    return node.case(random.sample(claims, len(claims)), cpus)


def shared(name, capacity, **attributes):
    return device(name, {"allowMultipleAllocations": True, "capacity": counters(**capacity)}, **attributes)


def share(name, kind, count=1, **amounts):
    return request(name, count, profile(kind), capacity={"requests": amounts})


def split(random, total, pieces, step):
    """`total`, in that many multiples of `step`."""
    cuts = [0, *sorted(random.sample(range(1, total // step), pieces - 1)), total // step]
    return [(end - start) * step for start, end in pairwise(cuts)]


def nudged(random, amounts, step):
    """The amounts in random order, perhaps with one step moved between the first two. Also whether they surely fit."""
    amounts = [list(each) for each in random.sample(amounts, len(amounts))]
    if random.random() < 0.5 or amounts[1][0] <= step:
        return amounts, True
    amounts[0][0] += step
    amounts[1][0] -= step
    return amounts, None


def shares_of_memory_and_cores(random, cards):
    devices = [shared(f"gpu-{card}", {"memory": 80, "cores": 100}, kind="gpu") for card in range(cards)]
    sizes = [random.randint(2, 3) for _ in range(cards)]
    pairs = [pair for n in sizes for pair in zip(split(random, 80, n, 8), split(random, 90, n, 10), strict=True)]
    pairs, fits = nudged(random, pairs, 8)
    claims = [
        claim(f"c{i}", share("gpu", "gpu", memory=memory, cores=cores)) for i, (memory, cores) in enumerate(pairs)
    ]
    return case(random, devices, {}, claims, fits)


def shares_under_one_root(random, cards, claims_per_root=(2, 3), totals=(80, 90), steps=(8, 10)):
    """A share of a GPU and bandwidth on the NIC beside it."""
    devices = [shared(f"gpu-{card}", {"memory": 80}, kind="gpu", root=card) for card in range(cards)]
    devices += [shared(f"nic-{card}", {"bandwidth": 100}, kind="nic", root=card) for card in range(cards)]
    pairs = []
    for _ in range(cards):
        pieces = random.randint(*claims_per_root)
        pairs += zip(
            *(split(random, total, pieces, step) for total, step in zip(totals, steps, strict=True)), strict=True
        )
    pairs, fits = nudged(random, pairs, steps[0])
    claims = [
        claim(
            f"c{i}",
            share("gpu", "gpu", memory=memory),
            share("nic", "nic", bandwidth=bandwidth),
            constraints=[{"matchAttribute": ROOT}],
        )
        for i, (memory, bandwidth) in enumerate(pairs)
    ]
    return case(random, devices, {}, claims, fits)


def small_shares_under_one_root(random, cards):
    """The same with five or six claims to a root, which leave a twentieth free."""
    return shares_under_one_root(random, cards // 2, claims_per_root=(5, 6), totals=(76, 95), steps=(2, 5))


def bonded_ports(random, cards):
    """Equal bandwidth on two ports of different cards."""
    devices = [shared(f"port-{i}", {"bandwidth": 100}, kind="port", card=i // 2) for i in range(cards)]
    amounts = [[each] for _ in range(cards // 2) for each in split(random, 100, random.randint(3, 4), 5)]
    amounts, fits = nudged(random, amounts, 5)
    claims = [
        claim(f"c{i}", share("bond", "port", 2, bandwidth=bandwidth), constraints=[OTHER_CARDS])
        for i, (bandwidth,) in enumerate(amounts)
    ]
    return case(random, devices, {}, claims, fits)


def shares_with_fallbacks(random, cards):
    """Each claim would rather have twice the memory that there is room for."""
    devices = [shared(f"gpu-{card}", {"memory": 80}, kind="gpu") for card in range(cards)]
    amounts = [[each] for _ in range(cards) for each in split(random, 72, random.randint(2, 3), 4)]
    amounts, fits = nudged(random, amounts, 4)

    def wish(name, memory):
        return {"name": name, **exactly(capacity={"requests": {"memory": memory}})}

    claims = [
        claim(f"c{i}", {"name": "gpu", "firstAvailable": [wish("more", 2 * memory), wish("less", memory)]})
        for i, (memory,) in enumerate(amounts)
    ]
    return case(random, devices, {}, claims, fits)


def aligned_workers(random, cards):
    """Each claim wants CPUs and functions on one NUMA node, and half of them a GPU under the functions' root."""
    nodes = cards // 2
    devices = [device(f"cpu-{i}", kind="cpu", numa=i // 32) for i in range(32 * nodes)]
    devices += [device(f"gpu-{i}", kind="gpu", numa=i // 2, root=i) for i in range(cards)]
    devices += [device(f"vf-{i}", kind="vf", numa=i // 8, root=i // 4) for i in range(4 * cards)]
    held = {f"cpu-{32 * node + i}": {} for node in range(nodes) for i in random.sample(range(32), 2)}
    workers = []
    for _ in range(nodes):
        functions = [*split(random, 4, 2, 1), *split(random, 4, 2, 1)]
        workers += zip(split(random, 30, 4, 2), functions, (1, 0, 1, 0), strict=True)
    workers, fits = nudged(random, workers, 2)
    claims = []
    for index, (cpus, functions, gpus) in enumerate(workers):
        near = [request("vf", functions, profile("vf")), *[request("gpu", 1, profile("gpu"))] * gpus]
        constraints = [{"matchAttribute": NUMA}, {"matchAttribute": ROOT, "requests": [each["name"] for each in near]}]
        claims.append(claim(f"c{index}", request("cpu", cpus, profile("cpu")), *near, constraints=constraints))
    return case(random, devices, held, claims, fits)


FAMILIES = (
    mig_on_one_card,
    mig_with_fallbacks,
    mig_on_other_cards,
    mig_with_nics,
    mig_of_every_sort,
    shares_of_memory_and_cores,
    shares_under_one_root,
    small_shares_under_one_root,
    bonded_ports,
    shares_with_fallbacks,
    aligned_workers,
)
