"""Random small clusters, against a plain reading of kube-scheduler's rules and against exhaustive search."""

import random
from itertools import combinations

import pytest

from allocator.model.cluster import Cluster
from allocator.scheduling import Options, Scheduler, pod_requests
from allocator.scheduling.groups import GroupScheduler, pending_groups
from allocator.scheduling.groups.ceilings import ceiling
from tests.allocator.scheduling.groups.racks import RACK, gpu_node, member, pod_group, racks, run
from tests.builders import claim, device, device_class, node, request, resource_slice, running, template

SEEDS = range(250)
HOSTNAME = "kubernetes.io/hostname"


def world(seed):
    rng = random.Random(seed)
    objects = [*racks(), claim("shared", request(deviceClassName="fabric")), device_class("fabric")]
    objects += [
        template("first", request(selector="device.attributes['gpu.example.com'].index == 0")),
        template("link", request(deviceClassName="fabric")),
    ]
    links = [device(f"link-{at}", {"allowMultipleAllocations": rng.random() < 0.2}) for at in range(rng.randint(1, 2))]
    objects.append(resource_slice("", links, name="fabric", driver="fabric", allNodes=True))
    for at in range(rng.randint(2, 6)):
        name, gpus = f"n{at}", rng.choice([0, 2, 4, 4])
        objects += gpu_node(name, rng.choice(["a", "a", "b", "b", "c", ""]), gpus, cpu=rng.choice([8, 12, 16]))
        if gpus and rng.random() < 0.4:
            requests = {"cpu": rng.randint(1, 4), "memory": "8Gi"}
            objects += running(f"old-{at}", name, f"gpu-{rng.randrange(gpus)}", requests=requests)
    shapes = [shape(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
    size = rng.randint(2, 4)
    members = [member("g", at, **rng.choice(shapes)) for at in range(size)]
    return [*objects, pod_group("g", rng.choice([size, size, rng.randint(1, size)])), *members]


def shape(rng):
    term = {"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "g"}}}
    rules = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    extras = [{}] * 6 + [{"claims": ["shared"]}, {"templates": ["first"]}, {"templates": ["link"]}]
    extras += [{"affinity": {"podAntiAffinity": rules}}, {"affinity": {"podAffinity": rules}}]
    return {
        "gpus": rng.choice([0, 1, 2, 3, 4]),
        "requests": {"cpu": rng.choice([2, 4, 6, 8]), "memory": f"{rng.choice([8, 64])}Gi"},
        "metadata": {"labels": {"app": rng.choice(["g", "g", "other"])}},
    } | rng.choice(extras)


def most_placed(scheduler, pods, nodes):
    """Over every subset, order and node."""
    best = 0
    for pod in pods:
        for name in nodes:
            with scheduler.trial():
                if best < len(pods) and scheduler.place(pod, scheduler.nodes.only[name]):
                    best = max(best, 1 + most_placed(scheduler, [each for each in pods if each is not pod], nodes))
    return best


def plain_prediction(cluster, group):
    """Every rack simulated in full, then scored."""
    scheduler, tried = Scheduler(cluster), {}
    for rack, nodes in sorted(scheduler.nodes.domains(RACK).nodes.items()):
        with scheduler.trial():
            placed = {pod.key: node for pod in group.pods if (node := scheduler.place(pod, nodes))}
            names = list(scheduler.nodes.names_in(nodes))
            shares = []
            for resource, unit in (("cpu", "millis"), ("memory", "value")):
                used = sum(pod_requests(pod)[resource] for name in names for pod in scheduler.pods_on(name))
                shares.append(100 * used // sum(getattr(cluster.nodes[n].allocatable[resource], unit) for n in names))
            tried[rack] = placed, sum(shares) // 2
    feasible = [each for each in tried.values() if len(each[0]) >= group.min_pods]
    most = max((len(placed) for placed, _ in feasible), default=0)
    best = max(feasible, key=lambda each: 100 * len(each[0]) // most + each[1], default=({}, 0))
    return best[0], {rack: len(placed) for rack, (placed, _) in tried.items()}


def room(scheduler, pods):
    """All that the cluster would answer to these pods."""
    return [
        (scheduler.verdict(pod, node), sorted(each.key for each in scheduler.pods_on(node)))
        for pod in pods
        for node in scheduler.nodes.names
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_gang_is_all_or_nothing_in_the_rack_that_simulating_every_rack_gives(seed):
    cluster = Cluster(world(seed))
    (group,), scheduler = pending_groups(cluster), Scheduler(cluster)
    before = room(scheduler, group.pods)
    pods, (result,) = GroupScheduler(scheduler).schedule(group)
    expected, counts = plain_prediction(cluster, group)
    assert {each.name: each.node for each in pods if each.node} == result.nodes == expected
    if expected:
        assert len(expected) >= group.min_pods
        assert {cluster.nodes[node].labels[RACK] for node in expected.values()} == {result.domain}
    else:
        assert room(scheduler, group.pods) == before
        assert {each.name: each.fits for each in result.domains} == counts


@pytest.mark.parametrize("seed", SEEDS[:100])
def test_the_shortcuts_for_large_clusters_do_not_change_a_placement(seed):
    objects = world(seed)
    unusable = [node(f"spare-{at}", cpu="1m") for at in range(101)]
    small, large = run(*objects).groups[0], run(*objects, *unusable).groups[0]
    assert (large.nodes, large.assignment) == (small.nodes, small.assignment)
    truth = {each.name: each.fits for each in small.domains}
    for each in large.domains if small.assignment else ():
        assert each.fits == truth[each.name] if each.exact else each.fits >= truth[each.name]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_early_test_and_the_search_agree_with_exhaustive_search(seed):
    cluster = Cluster(world(seed))
    (group,), scheduler = pending_groups(cluster), Scheduler(cluster)
    groups = GroupScheduler(scheduler)
    cycle, fits = groups.placer(group).cycle(group), False
    for domain in cycle.domains(group.levels[0]):
        truth = most_placed(scheduler, group.pods, domain.names)
        assert min(ceiling(cycle, domain, closely=closely).members for closely in (False, True)) >= truth
        fits |= truth >= group.min_pods
    if assignment := groups.schedule(group)[1][0].assignment:
        assert assignment.outcome == ("found" if fits else "none")
        assert all(scheduler.place(cluster.pods[key], scheduler.nodes.only[n]) for key, n in assignment.nodes.items())
        assert len(assignment.nodes) >= group.min_pods * fits


def is_placed_without(objects, keys):
    cluster = Cluster(objects)
    scheduler = Scheduler(cluster)
    for key in keys:
        scheduler.release(key)
    return bool(GroupScheduler(scheduler).place(pending_groups(cluster)[0]))


def test_every_release_fix_works_and_no_part_of_it_does():
    worlds = [(objects, run(*objects).groups[0].fixes) for objects in map(world, SEEDS)]
    releases = [(objects, fix.release) for objects, fixes in worlds for fix in fixes if fix.release]
    assert len(releases) > 10
    for objects, keys in releases:
        assert is_placed_without(objects, keys)
        assert not any(is_placed_without(objects, part) for part in combinations(keys, len(keys) - 1))


def test_the_worlds_cover_every_outcome_and_the_early_test_drops_racks():
    results = [run(*world(seed)).groups[0] for seed in SEEDS]
    assert {each.assignment.outcome if each.assignment else "placed" for each in results} == {"placed", "found", "none"}
    assert sum(len(each.domains) for each in results if each.nodes) > 20


@pytest.mark.parametrize("seed", SEEDS[:120])
def test_placing_without_a_report_does_what_scheduling_does(seed):
    rng = random.Random(seed)
    policy = pod_group("g", rng.choice([0, 1, 2]), level=rng.choice([RACK, ""]))
    cluster = Cluster([*world(seed), policy])
    options = Options(arrival=rng.choice(["together", "one-by-one"]))
    (group,), quiet, reporting = pending_groups(cluster), Scheduler(cluster), Scheduler(cluster)
    pods, _ = GroupScheduler(reporting, options).schedule(group)
    assert GroupScheduler(quiet, options).place(group) == {each.name: each.node for each in pods if each.node}
    assert room(quiet, group.pods) == room(reporting, group.pods)


def test_the_early_test_sees_a_device_that_is_freed_on_another_node():
    fabric = resource_slice("", [device("link")], name="fabric", driver="fabric", allNodes=True)
    objects = [
        *racks(a=[0], b=[0]),
        device_class("fabric"),
        fabric,
        template("link", request(deviceClassName="fabric")),
    ]
    cluster = Cluster([*objects, pod_group("g", 1), member("g", 0, templates=["link"])])
    (group,), scheduler = pending_groups(cluster), Scheduler(cluster)
    placer = GroupScheduler(scheduler).placer(group)

    def room_in_rack_b():
        cycle = placer.cycle(group)
        return ceiling(cycle, cycle.domains(group.levels[0])[1], closely=True).members

    with scheduler.trial():
        scheduler.place(member("other", 0, templates=["link"]), scheduler.nodes.only["a0"])
        assert room_in_rack_b() == 0
    assert room_in_rack_b() == 1


def test_a_domain_whose_nodes_are_all_switched_off_is_not_listed():
    cluster = Cluster([*racks(a=[2], b=[4]), pod_group("g", 1), member("g", 0, 4)])
    _, (result,) = GroupScheduler(Scheduler(cluster, inactive=["b0"])).schedule(*pending_groups(cluster))
    assert [each.name for each in result.domains] == ["a"]
