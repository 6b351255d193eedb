"""Random clusters of nearly alike nodes with network pools, and random changes to them."""

from msgspec.structs import replace

from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.slices import DeviceTaintRule
from allocator.scheduling import Options
from tests import builders as b
from tests.allocator.dra.small_cases import small_case

GATES = ("device_taints", "device_taint_rules", "partitionable_devices", "consumable_capacity", "list_attributes")


def renamed(item, name):
    return replace(item, metadata=replace(item.metadata, name=name))


def with_spec(item, **fields):
    return replace(item, spec=replace(item.spec, **fields))


class WhatIfs:
    def __init__(self, random):
        self.random = random
        self.models = [small_case(random).cluster for _ in range(2)]
        self.made = 0
        objects = [b.device_class(), self.network_pool("0"), self.network_pool("1")]
        for make in (self.new_node,) * 4 + (self.new_pod,) * 6:
            objects += make()
        self.clusters = [Cluster(objects)]

    def next_run(self):
        """A changed copy of any earlier cluster, and options."""
        cluster = self.random.choice(self.clusters)
        self.clusters.append(cluster.changed(**self.change(cluster)))
        gates = FeatureGates(**{name: self.random.random() < 0.5 for name in self.random.sample(GATES, 2)})
        others = [Options(gates=gates), Options(order="best-fit"), Options(search_steps=self.random.choice((1, 300)))]
        return self.clusters[-1], self.random.choice([Options()] * 6 + others)

    def name(self, prefix):
        self.made += 1
        return f"{prefix}{self.made}"

    def new_node(self):
        """With a model's devices, and some of what is held of them."""
        name, model = self.name("n"), self.random.choice(self.models)
        slices = [
            with_spec(renamed(item, f"{name}-{item.name}"), node_name=name, pool=replace(item.spec.pool, name=name))
            for item in model.slices.values()
        ]
        results = model.claims["default/running"].status.allocation.devices.results
        pod, claim = b.running(f"on-{name}", name, "d0")
        held = tuple(replace(each, pool=name) for each in results if self.random.random() < 0.7)
        allocation = replace(claim.status.allocation, devices=replace(claim.status.allocation.devices, results=held))
        claim = replace(claim, status=replace(claim.status, allocation=allocation))
        return [self.labelled(name), *slices, pod, claim]

    def labelled(self, name):
        return b.node(name, {"rack": self.random.choice("012")}, {"unschedulable": self.random.random() < 0.1})

    def new_pod(self):
        claims = [each for each in self.random.choice(self.models).claims.values() if not each.status.allocation]
        claims = [renamed(each, self.name("c")) for each in claims[: self.random.randint(1, 2)]]
        selector = {"rack": self.random.choice("01")} if self.random.random() < 0.2 else {}
        return [*claims, b.pod(self.name("p"), claims=[each.name for each in claims], nodeSelector=selector)]

    def network_pool(self, name):
        devices = [b.device(f"d{i}", size=i, numa=0, root=i) for i in range(self.random.randint(1, 3))]
        racks = {"key": "rack", "operator": "In", "values": self.random.sample("012", self.random.randint(1, 2))}
        selector = {"nodeSelectorTerms": [{"matchExpressions": [racks]}]}
        return b.resource_slice("", devices, name=f"net-{name}", pool={"name": f"net-{name}"}, nodeSelector=selector)

    def taint_rule(self):
        selector = self.random.choice([{"device": f"d{self.random.randrange(4)}"}, {"pool": "net-0"}, {"pool": "n1"}])
        spec = {"deviceSelector": selector, "taint": {"key": "ill", "effect": "NoSchedule"}}
        return from_plain({"metadata": {"name": self.random.choice("ab")}, "spec": spec}, DeviceTaintRule)

    def change(self, cluster):
        choice = self.random.choice
        item, node = choice(list(cluster.slices.values())), choice(list(cluster.nodes))
        test = b.where(choice(("root != 0", "size < 2", "numa == 0")))
        return choice(
            [
                {"put": self.new_node()},
                {"put": self.new_pod()},
                {"put": [self.labelled(node)]},
                {"put": [self.network_pool(choice("012"))]},
                {"put": [self.taint_rule()]},
                {"put": [b.device_class(selectors=[{"cel": {"expression": test}}] * choice((0, 1)))]},
                {"put": [with_spec(item, devices=item.spec.devices[::-1])]},
                {"put": [with_spec(item, pool=replace(item.spec.pool, generation=2))]},
                {"remove": [choice(list(cluster))]},
                {"remove": [each for each in cluster if each.name == f"on-{node}"]},
            ]
        )
