"""What the nodes provide under each limit, and what a new node of each group would add."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from allocator.analysis.device_types import Census, Hardware, NodeHardware, SharedHardware
from allocator.analysis.device_types.naming import folded, vendor_domain
from allocator.analysis.device_types.plugins import MODEL_LABELS
from allocator.analysis.scaling.plan import Uncovered, amount_in
from allocator.analysis.scaling.policy import Limit, Policy, label_selector
from allocator.analysis.scaling.reading import at
from allocator.analysis.scaling.spellings import quota_limits
from allocator.analysis.scaling.templates import Counts
from allocator.analysis.scaling.workbench import Workbench
from allocator.model.nodes import Node
from allocator.model.quotas import CapacityQuota
from allocator.model.report import Notice
from allocator.model.wording import listed


@dataclass(eq=False)
class Account:
    """The total under one limit."""

    limit: Limit
    used: int = 0
    by_node: dict[str, int] = field(default_factory=dict)
    by_group: dict[str, int] = field(default_factory=dict)  # For one new node.
    sources: set[str] = field(default_factory=set)

    def after(self, counts: Counts) -> int:
        """The total with these new nodes."""
        return self.used + sum(amount * counts.get(group, 0) for group, amount in self.by_group.items())


class _Meter:
    """Measures hardware for one limit."""

    def __init__(self, limit: Limit, census: Census) -> None:
        self.account = Account(limit)
        self.selector = label_selector(limit.node_selector)
        self.shared = SharedHardware()
        self._measure: Callable[[Hardware], int] = census.measure(limit.device_type)

    def amount(self, node: Node | None, hardware: Sequence[Hardware], covered: set[int]) -> int:
        """Notes in `covered` the places of the pieces that it puts a maximum on."""
        limit = self.account.limit
        if limit.resource:
            return _provided(node, limit) if node else 0
        total = 0
        for place, piece in enumerate(hardware):
            if (not limit.gpu or _is_gpu_of_type(piece, node, limit.gpu)) and (count := self._measure(piece)):
                total += count
                self.account.sources.add(piece.source)
                if limit.max is not None:
                    covered.add(place)
        return total


def _provided(node: Node, limit: Limit) -> int:
    if limit.unit == "nodes":
        return 1
    amount = (node.allocatable | node.status.capacity).get("memory" if limit.unit == "bytes" else "cpu")
    return amount.value if amount else 0


def _is_gpu_of_type(piece: Hardware, node: Node | None, name: str) -> bool:
    """By the provider's label, as Cluster Autoscaler has it, or else by model or by extended resource."""
    if folded(piece.type) == folded(name) or name in piece.resources:
        return True
    if piece.kind != "gpu":
        return False
    if name.endswith("/gpu"):
        return vendor_domain(piece.card.resource if piece.card else piece.driver or piece.name) == vendor_domain(name)
    return node is not None and any(node.labels.get(label) == name for label in MODEL_LABELS)


class Accounts:
    """Raises InputError for a limit on a class that is not there."""

    def __init__(self, bench: Workbench, policy: Policy) -> None:
        self._templates, census = bench.templates, bench.census
        self.warnings: list[Notice] = []
        self.starting: list[str] = []  # Nodes that count as their template, since a driver has yet to publish.
        self._meters = []
        for place, limit in enumerate(policy.limits):
            with at(f"limits[{place}]"):
                self._meters.append(_Meter(limit, census))
        self._meters += [_Meter(limit, census) for limit in self._quota_limits(policy)]
        self.limits = [meter.account for meter in self._meters]
        # By type, of the hardware under no maximum: how much there is, on how many nodes, and on one new node.
        self._uncovered: Counter[str] = Counter()
        self._uncovered_nodes: Counter[str] = Counter()
        self._uncovered_by_group: dict[str, list[Hardware]] = {}
        self._has_other_sources = False  # Whether some of it is not published through DRA.
        self._spellings: dict[str, str] = {}
        self._count_shared(self._count_nodes(census, self._count_templates(bench)))
        self.warnings += self._warnings()

    def uncovered(self, counts: Counts) -> list[Uncovered]:
        """The device types that no maximum counts, before and after these new nodes."""
        after, nodes = self._uncovered.copy(), self._uncovered_nodes.copy()
        for group, hardware in self._uncovered_by_group.items():
            for name, amount in self._by_type(hardware).items():
                after[name] += amount * counts.get(group, 0)
                nodes[name] += counts.get(group, 0)
        return [Uncovered(type=n, used=self._uncovered[n], after=after[n], nodes=nodes[n]) for n in sorted(after)]

    def _by_type(self, hardware: Iterable[Hardware]) -> Counter[str]:
        """One type may be spelled in several ways, of which the first seen is used."""
        counts: Counter[str] = Counter()
        for piece in hardware:
            counts[self._spellings.setdefault(folded(piece.type), piece.type)] += piece.count
        return counts

    def _quota_limits(self, policy: Policy) -> Iterator[Limit]:
        """A policy's limit takes the place of a quota's that has its name."""
        own = {limit.name for limit in policy.limits}
        for quota in self._templates.cluster.of(CapacityQuota).values():
            if quota.is_enforced:
                yield from (limit for limit in quota_limits(quota) if limit.name not in own)
            else:
                message = f"The autoscaler has marked CapacityQuota {quota.name} as not valid, so it is left out."
                self.warnings.append(Notice("quota_not_valid", message))

    def _count_templates(self, bench: Workbench) -> dict[str, NodeHardware]:
        """Returns the hardware of a new node, by group."""
        models = {}
        for group, name in bench.samples.items():
            node, models[group] = bench.scheduler.cluster.nodes[name], bench.census.node(name)
            amounts, self._uncovered_by_group[group] = self._amounts(node, models[group].local)
            for meter, amount in amounts.items():
                meter.account.by_group[group] = amount
        return models

    def _count_nodes(self, census: Census, models: dict[str, NodeHardware]) -> list[Hardware]:
        """Returns the hardware that is local to no node."""
        everywhere = SharedHardware()
        for name, node in self._templates.cluster.nodes.items():
            if node.labels.get("type") == "virtual-kubelet":
                continue
            found = census.node(name)
            hardware = found.local
            if group := self._templates.group_of(node):
                hardware = census.expected(found, models[group])
                if set(map(id, hardware)) != set(map(id, found.local)):
                    self.starting.append(name)
            amounts, uncovered = self._amounts(node, hardware)
            by_type = self._by_type(uncovered)
            self._uncovered.update(by_type)
            self._uncovered_nodes.update(by_type.keys())
            for meter, amount in amounts.items():
                meter.account.by_node[name] = amount
                meter.account.used += amount
            if any(not piece.node_local for pool in found.pools for piece in pool.slices):
                everywhere.add(found.pools)
                for meter in amounts:
                    meter.shared.add(found.pools)
        return everywhere.hardware()

    def _count_shared(self, everywhere: list[Hardware]) -> None:
        """Counts each once, under every limit that has a node that sees it."""
        capped = set()
        for meter in self._meters:
            hardware, covered = meter.shared.hardware(), set[int]()
            meter.account.used += meter.amount(None, hardware, covered)
            capped |= {(hardware[place].driver, hardware[place].pool, hardware[place].name) for place in covered}
        self._uncovered.update(self._by_type(p for p in everywhere if (p.driver, p.pool, p.name) not in capped))

    def _amounts(self, node: Node, hardware: Sequence[Hardware]) -> tuple[dict[_Meter, int], list[Hardware]]:
        """What the node adds to each limit that selects it, and its hardware that is under no maximum."""
        covered: set[int] = set()
        meters = [meter for meter in self._meters if meter.selector.matches(node.labels)]
        amounts = {meter: meter.amount(node, hardware, covered) for meter in meters}
        if any(meter.account.limit.unit == "cores" and meter.account.limit.max is not None for meter in meters):
            covered.update(place for place, piece in enumerate(hardware) if piece.kind == "cpu")
        uncovered = [piece for place, piece in enumerate(hardware) if place not in covered]
        self._has_other_sources |= any(piece.source != "dra" for piece in uncovered)
        return amounts, uncovered

    def _warnings(self) -> Iterator[Notice]:
        for account in self.limits:
            limit, used = account.limit, amount_in(account.limit.unit, account.used)
            if not (account.used or any(account.by_group.values())):
                subject = "" if limit.name == limit.subject else f": {limit.subject}"
                message = f"{limit.name} counts nothing on any node or template. Check its spelling{subject}."
                if self._has_other_sources and (limit.driver or limit.device_class or limit.cel):
                    message += " It counts only DRA devices. For HAMi's or a device plugin's, write type or gpu."
                yield Notice("limit_matches_nothing", message)
            elif limit.most is not None and account.used > limit.most:
                message = f"{limit.name} is at {used}, over its maximum already. No node that adds to it is planned."
                yield Notice("limit_exceeded", message)
            elif account.used < (limit.least or 0):
                message = f"{limit.name} is at {used}, under its minimum. A minimum keeps nodes, and never adds any."
                yield Notice("below_minimum", message)
        if self.starting:
            message = (
                f"A driver has yet to publish all devices of {listed(self.starting)}. Limits count them as the group's "
                "template has them, but no pod is placed on what is not published."
            )
            yield Notice("driver_not_ready", message)
