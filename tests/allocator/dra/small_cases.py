"""Small random nodes and claims that mix every feature of the search."""

from tests.allocator.dra.families import NUMA, ROOT, case
from tests.builders import GPU, claim, counters, device, exactly, where

FEATURES = ("counters", "sharing", "taints", "errors", "admin", "all", "alternatives", "constraints", "lists")


def small_case(random):
    uses = {feature for feature in FEATURES if random.random() < 0.45}

    def sometimes(feature, chance):
        return feature in uses and random.random() < chance

    def some_device(index):
        fields = {}
        if sometimes("counters", 0.85):
            start = random.randrange(4)
            drawn = {f"slot-{slot}": 1 for slot in range(start, min(4, start + random.randint(1, 2)))}
            drawn |= {"power": random.randint(1, 3)} if random.random() < 0.6 else {}
            fields["consumesCounters"] = [{"counterSet": random.choice("ab"), "counters": counters(**drawn)}]
        if sometimes("sharing", 0.9):
            fields["capacity"] = counters(memory=random.choice((6, 8, 8)))
            fields["allowMultipleAllocations"] = random.random() < 0.7
        if sometimes("taints", 0.25):
            fields["taints"] = [{"key": "broken", "effect": "NoSchedule"}]
        made = device(f"d{index}", fields, size=random.randrange(3), numa=random.randrange(2), root=random.randrange(4))
        if sometimes("lists", 0.5):
            made["attributes"]["root"] = {"ints": random.sample(range(4), 2)}
        if sometimes("errors", 0.12):
            del made["attributes"][random.choice(("size", "numa"))]
        return made

    def some_exact():
        tests = (None, None, where(f"size >= {random.randrange(3)}"), where(f"size <= {random.randrange(3)}"))
        fields = {"capacity": {"requests": {"memory": random.randint(1, 6)}}} if sometimes("sharing", 0.8) else {}
        fields |= {"tolerations": [{"operator": "Exists"}]} if sometimes("taints", 0.4) else {}
        fields |= {"allocationMode": "All"} if sometimes("all", 0.15) else {}
        return exactly(random.choice((1, 1, 2, 2, 3)), random.choice(tests), **fields)

    def some_request(name):
        if sometimes("alternatives", 0.5):
            return {"name": name, "firstAvailable": [{"name": f"a{i}", **some_exact()} for i in range(2)]}
        return {"name": name, "exactly": some_exact() | ({"adminAccess": True} if sometimes("admin", 0.3) else {})}

    def some_claim(name, request_count):
        requests = [some_request(f"r{index}") for index in range(request_count)]
        names = [f"{each['name']}/a0" if "firstAvailable" in each else each["name"] for each in requests]
        constraints = [
            {kind: attribute, "requests": random.sample(names, random.randint(0, len(names)))}
            for kind, attribute in (("matchAttribute", NUMA), ("matchAttribute", ROOT), ("distinctAttribute", ROOT))
            if sometimes("constraints", 0.4)
        ]
        return claim(name, *requests, constraints=constraints)

    devices = [some_device(index) for index in range(random.randint(4, 9))]
    held = {
        each["name"]: {"shareID": "share", "consumedCapacity": {"memory": random.randint(1, 4)}}
        if each.get("allowMultipleAllocations")
        else {}
        for each in devices
        if random.random() < 0.12
    }
    sets = [{"name": name, "counters": counters(power=5, **{f"slot-{i}": 1 for i in range(4)})} for name in "ab"]
    shape = random.choice(([1], [2], [3], [1, 1], [2, 1], [1, 2], [1, 1, 1], [2, 2]))
    return case(random, devices, held, [some_claim(f"c{i}", count) for i, count in enumerate(shape)], None, sets)


def small_crowded_case(random):
    """Several claims on two partitioned cards with functions and shared ports, under constraints of every width."""
    devices = []
    for card in range(2):
        place = {"card": card, "numa": random.choice((0, card))}
        for start, size in random.sample([(0, 1), (1, 1), (2, 1), (0, 2), (1, 2)], 4):
            drawn = counters(power=random.choice((size, 2)), **{f"slot-{start + i}": 1 for i in range(size)})
            fields = {"consumesCounters": [{"counterSet": f"card-{card}", "counters": drawn}]}
            devices.append(device(f"part-{card}-{start}-{size}", fields, kind=size, root=start % 2 + card, **place))
        for index in range(random.randint(1, 2)):
            fields = {"allowMultipleAllocations": True, "capacity": counters(memory=random.choice((4, 6)))}
            devices.append(device(f"port-{card}-{index}", fields, kind=3, root=card + index, **place))
            devices.append(device(f"vf-{card}-{index}", kind=4, root=card, **place))
    kinds = random.choice(([1, 1, 2], [3], [1, 2, 3, 4], [1, 3], [1, 4]))

    def some_exact():
        kind = random.choice(kinds)
        fields = {"capacity": {"requests": {"memory": random.randint(1, 4)}}} if kind == 3 else {}
        test = f"kind <= {kind}" if random.random() < 0.15 else f"kind == {kind}"
        return exactly(random.choice((1, 1, 2 if kind != 2 else 1)), where(test), **fields)

    def some_request(name):
        if random.random() < 0.25:
            return {"name": name, "firstAvailable": [{"name": f"a{i}", **some_exact()} for i in range(2)]}
        return {"name": name, "exactly": some_exact()}

    def some_claim(name):
        requests = [some_request(f"r{index}") for index in range(random.choice((1, 1, 2)))]
        constraints = [
            {kind: f"{GPU}/{random.choice(('card', 'card', 'numa', 'root'))}", "requests": random.choice(([], ["r0"]))}
            for kind, chance in (("matchAttribute", 0.6), ("matchAttribute", 0.1), ("distinctAttribute", 0.3))
            if random.random() < chance
        ]
        return claim(name, *requests, constraints=constraints)

    slots = {f"slot-{index}": 1 for index in range(3)}
    sets = [{"name": f"card-{card}", "counters": counters(power=4, **slots)} for card in range(2)]
    return case(random, devices, {}, [some_claim(f"c{i}") for i in range(random.randint(2, 4))], None, sets)


def small_replicated_case(random):
    """Claims, many of them alike, for shares of several ports that are mostly to be on distinct cards or roots."""
    devices = []
    for index in range(random.randint(3, 5)):
        fields = {"allowMultipleAllocations": True, "capacity": counters(memory=random.choice((4, 4, 5)))}
        devices.append(device(f"port-{index}", fields, card=random.choice((index // 2, index)), root=index % 3))

    def some_wish():
        rule = random.choice(("card", "card", "card", "root", None))
        constraints = [{"distinctAttribute": f"{GPU}/{rule}"}] if rule else []
        return random.choice((2, 2, 3)), {"requests": {"memory": random.randint(1, 3)}}, constraints

    wishes = random.choices([some_wish() for _ in range(3)], k=random.randint(3, 4))
    claims = [
        claim(f"c{index}", {"name": "r", "exactly": exactly(count, capacity=capacity)}, constraints=constraints)
        for index, (count, capacity, constraints) in enumerate(wishes)
    ]
    return case(random, devices, {}, claims, None)
