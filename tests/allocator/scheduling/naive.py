"""kube-scheduler's filters and scores done the slow way: every node and every pod, afresh for each question."""

import math

from allocator.model.pods import SpreadConstraint
from allocator.model.selectors import Taint, untolerated
from allocator.scheduling import pod_requests

HOSTNAME, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
MIB = 2**20


def selects(pod, node):
    required = pod.spec.affinity.node_affinity.required
    return pod.spec.node_selector.items() <= node.labels.items() and (
        required is None or required.matches(node.name, node.labels)
    )


def is_tainted(pod, node):
    return any(taint.blocks for taint in untolerated(node.spec.taints, pod.spec.tolerations))


def term_matches(term, owner, other):
    if term.namespace_selector:
        labels = {"kubernetes.io/metadata.name": other.namespace}
        in_scope = other.namespace in term.namespaces or term.namespace_selector.matches(labels)
    else:
        in_scope = other.namespace in (term.namespaces or [owner.namespace])
    return in_scope and term.label_selector is not None and term.label_selector.matches(other.metadata.labels)


def together(key, first, second):
    return key in first.labels and first.labels[key] == second.labels.get(key)


def host_ports(pod):
    return {port.host_port for container in pod.spec.containers for port in container.ports}


def relative(values):
    return [100 * value // (max(values) or 1) for value in values]


class NaiveScheduler:
    def __init__(self, nodes, placed, scoring):
        """`nodes` are the active ones, and `placed` has (pod, node name) pairs."""
        self.nodes = sorted(nodes, key=lambda node: node.name)
        self.placed = [(pod, node) for pod, name in placed for node in nodes if node.name == name]
        self.scoring = scoring

    def feasible(self, pod, within):
        checks = (self.admits, self.has_room, self.affinity_holds, self.spread_holds)
        return [node for node in self.nodes if node.name in within and all(check(pod, node) for check in checks)]

    def choose(self, pod, within):
        nodes = self.feasible(pod, within)
        if not nodes:
            return None
        soft = [
            sum(t.effect == "PreferNoSchedule" for t in untolerated(n.spec.taints, pod.spec.tolerations)) for n in nodes
        ]
        preferred = pod.spec.affinity.node_affinity.preferred
        liked = [sum(t.weight for t in preferred if t.preference.matches(n.name, n.labels)) for n in nodes]
        columns = [
            [3 * (100 - score) for score in relative(soft)],
            [2 * score for score in relative(liked)],
            [2 * score for score in self.spread_scores(pod, nodes)],
            [2 * score for score in self.affinity_scores(pod, nodes)],
            [self.fit_score(pod, n) + self.balance_score(pod, n) + self.image_score(pod, n) for n in nodes],
        ]
        totals = [sum(row) for row in zip(*columns, strict=True)]
        return nodes[totals.index(max(totals))].name

    def on(self, node):
        return [pod for pod, home in self.placed if home is node]

    def admits(self, pod, node):
        cordon = Taint("node.kubernetes.io/unschedulable", "NoSchedule")
        cordoned = node.spec.unschedulable and untolerated([cordon], pod.spec.tolerations)
        return selects(pod, node) and not is_tainted(pod, node) and not cordoned

    def share(self, pods, node, name, if_missing=None):
        quantity = node.allocatable.get(name)
        total = 0 if quantity is None else quantity.millis if name == "cpu" else quantity.value
        return sum(pod_requests(pod, if_missing).get(name, 0) for pod in pods), total

    def has_room(self, pod, node):
        others = self.on(node)
        shares = [self.share([pod, *others], node, name) for name, amount in pod_requests(pod).items() if amount]
        return (
            len(others) < node.allocatable["pods"].value
            and all(used <= total for used, total in shares)
            and not any(host_ports(pod) & host_ports(other) for other in others)
        )

    def affinity_holds(self, pod, node):
        for other, home in self.placed:
            for owner, target in ((pod, other), (other, pod)):
                for term in owner.spec.affinity.pod_anti_affinity.required:
                    if together(term.topology_key, node, home) and term_matches(term, owner, target):
                        return False
        terms = pod.spec.affinity.pod_affinity.required
        homes = [home for other, home in self.placed if all(term_matches(term, pod, other) for term in terms)]
        if not all(term.topology_key in node.labels for term in terms):
            return False
        if not any(term.topology_key in home.labels for home in homes for term in terms):
            return all(term_matches(term, pod, pod) for term in terms)
        return all(any(together(term.topology_key, node, home) for home in homes) for term in terms)

    def domain_counts(self, pod, constraint, keys, counts):
        totals = {}
        for node in self.nodes:
            if (
                all(key in node.labels for key in [*keys, constraint.topology_key])
                and (constraint.node_affinity_policy == "Ignore" or selects(pod, node))
                and (constraint.node_taints_policy == "Ignore" or not is_tainted(pod, node))
            ):
                peers = [p for p in self.on(node) if p.namespace == pod.namespace and not p.metadata.deletion_timestamp]
                value = node.labels[constraint.topology_key]
                totals[value] = totals.get(value, 0) + sum(counts(constraint, peer) for peer in peers)
        return totals

    def spread_holds(self, pod, node):
        hard = [c for c in pod.spec.topology_spread_constraints if c.when_unsatisfiable == "DoNotSchedule"]
        keys = [constraint.topology_key for constraint in hard]
        if not all(key in node.labels for key in keys):
            return False
        for constraint in hard:
            totals = self.domain_counts(pod, constraint, keys, labelled_as)
            fewest = min(totals.values()) if len(totals) >= constraint.min_domains else 0
            here = totals[node.labels[constraint.topology_key]] + labelled_as(constraint, pod)
            if here - fewest > constraint.max_skew:
                return False
        return True

    def spread_scores(self, pod, nodes):
        soft = [c for c in pod.spec.topology_spread_constraints if c.when_unsatisfiable == "ScheduleAnyway"]
        keys, counts = [constraint.topology_key for constraint in soft], labelled_as
        if not pod.spec.topology_spread_constraints and (owners := pod.metadata.owner_references):
            soft = [SpreadConstraint(3, HOSTNAME, "ScheduleAnyway"), SpreadConstraint(5, ZONE, "ScheduleAnyway")]
            counts = lambda _, peer: peer.metadata.owner_references == owners  # noqa: E731
        scored = [node for node in nodes if all(key in node.labels for key in keys)]
        raw = {node.name: 0.0 for node in scored}
        for constraint in soft:
            key, totals = constraint.topology_key, self.domain_counts(pod, constraint, keys, counts)
            weight = math.log(len({node.labels.get(key) for node in scored}) + 2)
            for node in scored:
                if key in node.labels:
                    raw[node.name] += totals[node.labels[key]] * weight + (constraint.max_skew - 1)
        raw = {name: int(value + 0.5) for name, value in raw.items()}
        low, high = min(raw.values(), default=0), max(raw.values(), default=0)
        return [0 if n.name not in raw else 100 * (high + low - raw[n.name]) // high if high else 100 for n in nodes]

    def affinity_scores(self, pod, nodes):
        def weighted(owner):
            affinity = owner.spec.affinity
            yield from ((p.weight, p.pod_affinity_term) for p in affinity.pod_affinity.preferred)
            yield from ((-p.weight, p.pod_affinity_term) for p in affinity.pod_anti_affinity.preferred)
            yield from ((1, term) for term in affinity.pod_affinity.required if owner is not pod)

        raw = [
            sum(
                weight
                for other, home in self.placed
                for owner, target in ((pod, other), (other, pod))
                for weight, term in weighted(owner)
                if together(term.topology_key, node, home) and term_matches(term, owner, target)
            )
            for node in nodes
        ]
        return [int(100 * ((value - min(raw)) / (max(raw) - min(raw) or 1))) for value in raw]

    def fit_score(self, pod, node):
        assumed = {"cpu": 100, "memory": 200 * MIB}
        shares = [self.share([pod, *self.on(node)], node, name, assumed) for name in assumed]
        if self.scoring == "most-allocated":
            return sum(100 * min(used, total) // total for used, total in shares) // 2
        return sum(100 * max(total - used, 0) // total for used, total in shares) // 2

    def balance_score(self, pod, node):
        def evenness(pods):
            cpu, memory = (
                min(1, used / total) for used, total in (self.share(pods, node, n) for n in ("cpu", "memory"))
            )
            return int((1 - abs((cpu - memory) / 2)) * 100)

        return 50 + (50 + evenness([pod, *self.on(node)]) - evenness(self.on(node))) // 2

    def image_score(self, pod, node):
        total = 0
        for image in node.status.images:
            if f"{pod.spec.containers[0].image}:latest" in image.names:
                spread = sum(image in other.status.images for other in self.nodes) / len(self.nodes)
                total += int(image.size_bytes * spread)
        return 100 * (min(max(total, 23 * MIB), 1000 * MIB) - 23 * MIB) // (977 * MIB)


def labelled_as(constraint, pod):
    return constraint.label_selector is not None and constraint.label_selector.matches(pod.metadata.labels)
