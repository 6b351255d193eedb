import random

from allocator.analysis.device_types.like_nodes import earlier_alike
from allocator.analysis.device_types.simple_pools import simple_pools
from allocator.analysis.device_types.terms import node_terms
from allocator.analysis.occupancy import summarise, view_node
from allocator.model.base import from_plain
from allocator.model.slices import DeviceTaintRule
from allocator.readers import assemble, read_objects
from tests import builders as b
from tests.hardware import NVIDIA, TAINT, cluster_of, mig_slices

NODES = ["a", "b"]
DRIVERS = [NVIDIA, "dra.net", "dra.cpu"]
SHAREABLE = {"allowMultipleAllocations": True, "capacity": b.counters(memory="8Gi")}
EVERYWHERE = {"nodeName": "", "allNodes": True}
# It taints no device, but might bear on any pool, so none takes the shortcut.
_IDLE_SPEC = {"deviceSelector": {"device": "absent"}, "taint": TAINT["taints"][0]}
IDLE_RULE = from_plain({"metadata": {"name": "idle"}, "spec": _IDLE_SPEC}, DeviceTaintRule)


def in_rack(rack):
    term = {"matchExpressions": [{"key": "rack", "operator": "In", "values": [rack]}]}
    return {"nodeName": "", "nodeSelector": {"nodeSelectorTerms": [term]}}


def rarely(chance, *unusual, otherwise=None):
    return chance.choice(unusual) if chance.random() < 0.08 else otherwise


def random_pool(chance, node, driver):
    count, names = chance.randint(1, 2), iter(range(9))
    home = chance.choice([{}, {}, {}, EVERYWHERE, in_rack("1"), in_rack("of no node")])
    for part in range(count):
        devices = [
            b.device(
                f"gpu-{rarely(chance, 0, otherwise=next(names))}",
                rarely(chance, TAINT, SHAREABLE, {"nodeName": "a"}),
                **chance.choice([{}, {"uuid": f"u{chance.randrange(4)}"}, {"parentUUID": f"u{chance.randrange(2)}"}]),
            )
            for _ in range(chance.randint(0, 3))
        ]
        pool = {"name": node, "resourceSliceCount": count} | rarely(
            chance, {"generation": 2}, {"resourceSliceCount": 3}, otherwise={}
        )
        place = rarely(chance, EVERYWHERE, {"nodeName": "b"}, otherwise=home)
        yield b.resource_slice(node, devices, name=f"{node}-{driver}-{part}", driver=driver, pool=pool, **place)


def random_claim(chance, number):
    result = {"request": "r", "driver": chance.choice(DRIVERS), "pool": chance.choice(NODES)}
    result["device"] = f"gpu-{chance.randrange(3)}"
    share = {"shareID": "s", "consumedCapacity": {"memory": "2Gi"}}
    result |= rarely(chance, {"adminAccess": True}, share, otherwise={})
    return b.claim(f"c{number}", status={"allocation": {"devices": {"results": [result]}}})


def random_cluster(chance):
    objects = [b.node("a", **{"nvidia.com/gpu": 2}), b.node("b", {"rack": "1"})]
    objects += [item for node in NODES for driver in DRIVERS for item in random_pool(chance, node, driver)]
    objects += [random_claim(chance, number) for number in range(8)]
    for selector in rarely(chance, [{}], [{"pool": "a"}], [{"driver": NVIDIA, "device": "gpu-0"}], otherwise=[]):
        spec = {"deviceSelector": selector, "taint": TAINT["taints"][0]}
        objects.append(from_plain({"metadata": {"name": "rule"}, "spec": spec}, DeviceTaintRule))
    chance.shuffle(objects)
    return cluster_of(*objects)


def words(terms):
    return [set(text.split()) for text in terms]


def test_a_summary_is_the_same_with_the_shortcut_as_through_the_allocator():
    chance, shortcuts = random.Random(1), 0
    for _ in range(300):
        cluster = random_cluster(chance)
        shortcuts += len(list(simple_pools(cluster)))
        fleet = summarise(cluster)
        assert fleet.shared == summarise(cluster.changed(put=[IDLE_RULE])).shared
        for name in NODES:
            view = view_node(cluster, name)
            assert fleet.nodes[name] == view.summary
            assert words(fleet.terms[name]) == words(node_terms(item.hardware for item in view.attached))
    assert 500 < shortcuts < 1500  # Of 1,800 pools.


def test_a_node_that_another_stands_in_for_has_its_own_summary():
    chance, stood_in, names = random.Random(2), 0, [f"n{number}" for number in range(10)]
    for _ in range(30):
        objects = []
        for name in names:
            count = rarely(chance, 2, otherwise=1)
            pool = {"name": rarely(chance, "n0", otherwise=name), "resourceSliceCount": count}
            shareable = b.resource_slice(name, [b.device("gpu-0", SHAREABLE)], driver="dra.net", pool=pool)
            objects += [b.node(name), shareable, *mig_slices(name, rarely(chance, 2, otherwise=1))]
            share = {"shareID": name, "consumedCapacity": {"memory": rarely(chance, "8Gi", otherwise="2Gi")}}
            partition = rarely(chance, *(each.name for each in objects[-1].spec.devices), otherwise="gpu-0")
            results = [
                {"driver": "dra.net", "device": "gpu-0"} | rarely(chance, {}, otherwise=share),
                {"driver": NVIDIA, "device": partition} | rarely(chance, {"adminAccess": True}, otherwise={}),
            ]
            results = [{"request": "r", "pool": name} | result for result in results]
            objects.append(b.claim(name, status={"allocation": {"devices": {"results": results}}}))
        spec = {"deviceSelector": {"pool": chance.choice(names)}, "taint": TAINT["taints"][0]}
        objects.append(from_plain({"metadata": {"name": "rule"}, "spec": spec}, DeviceTaintRule))
        cluster = assemble(read_objects(map(b.manifest, objects)))
        stood_in += len(earlier_alike(cluster))
        assert summarise(cluster).nodes == {name: view_node(cluster, name).summary for name in names}
    assert stood_in > 50


def test_a_pool_with_counters_takes_no_shortcut():
    assert not list(simple_pools(cluster_of(*mig_slices("a", 1))))
