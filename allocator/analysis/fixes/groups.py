"""Changes after which the scheduler would place a refused group. Each is tried before it is offered."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

from allocator.analysis.fixes.release import Keys, minimal_subset, released
from allocator.analysis.fixes.wording import group_release_message
from allocator.analysis.what_if.pods import belongs_to_node
from allocator.model.fixes import Fix
from allocator.model.groups import Group
from allocator.model.levels import ANYWHERE, Level, likely_levels
from allocator.model.pods import Pod
from allocator.scheduling.groups.ceilings import equipped_nodes
from allocator.scheduling.groups.cycle import Cycle
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.groups.site import Domain
from allocator.scheduling.groups.survey import Shortfall

PLACEMENTS = 600  # That one group may spend on shortening its list of pods to release.
_NODES_COMPARED = 8
_DOMAINS_TRIED = 3


def group_fixes(placer: Placer, cycle: Cycle, found: list[Shortfall]) -> list[Fix]:
    """Pods are released in the closest domain that is large enough at all."""
    closest = found[0]
    large_enough = (each.domain for each in found if _could_fit_if_empty(cycle, each.domain))
    releases = (_Release(placer, cycle, domain).fix() for domain in islice(large_enough, _DOMAINS_TRIED))
    release = next(filter(None, releases), None)
    fixes = (release, _smaller(placer, cycle, closest), _wider(placer, cycle, closest.domain))
    return [fix for fix in fixes if fix]


def _smaller(placer: Placer, cycle: Cycle, closest: Shortfall) -> Fix | None:
    fits = closest.result.fits
    if cycle.group.children or fits <= len(cycle.running):
        return None
    if not _fits(placer, replace(cycle.group, min_pods=fits), closest.domain):
        return None
    return Fix(
        message=f"Lower its minimum from {cycle.least:,} to {fits:,}, which {closest.domain} takes.", kind="gang"
    )


def _wider(placer: Placer, cycle: Cycle, closest: Domain) -> Fix | None:
    """The narrowest of the levels above at which the domain around the closest one takes the group."""
    if not (closest.level.name and closest.names):
        return None
    labels = likely_levels(placer.scheduler.cluster.nodes[closest.names[0]].labels)
    above = labels[: labels.index(closest.level.name)] if closest.level.name in labels else labels
    tried = closest.nodes
    for level in (*map(Level, reversed(above)), ANYWHERE):
        around = next((each for each in cycle.domains(level) if each.nodes & tried == tried != each.nodes), None)
        if around and _fits(placer, cycle.group, around):
            change = f"Ask for one {level.noun} ({level.name}) instead" if level.name else "Drop the constraint"
            return Fix(message=f"{change} of one {closest.level.noun}: {around} takes it.", kind="level")
        tried = around.nodes if around else tried
    return None


def _fits(placer: Placer, group: Group, domain: Domain) -> bool:
    return bool(placer.plan(placer.cycle(replace(group, levels=(ANYWHERE,)), domain.nodes)))


def _could_fit_if_empty(cycle: Cycle, domain: Domain) -> bool:
    most = 0
    for shape, count in cycle.counts.items():
        totals = [(cycle.site.figures(stock.glance), amount) for stock, amount in shape.demands.items()]
        nodes = islice(equipped_nodes(cycle.site, shape, domain), count)
        most += min(count, sum(min(each[node][0] // amount for each, amount in totals) for node in nodes))
    return len(cycle.running) + most >= cycle.least


class _Release:
    """The fewest pods to take off the closest domain's nodes."""

    def __init__(self, placer: Placer, cycle: Cycle, domain: Domain) -> None:
        self._placer = placer
        self._scheduler = placer.scheduler
        self._cycle = cycle
        self._domain = domain
        self._members = {pod.key for pod in cycle.group.members}
        self._trials = PLACEMENTS // len(cycle.queued)
        self._equipped = {shape: list(equipped_nodes(cycle.site, shape, domain)) for shape in cycle.counts}

    def fix(self) -> Fix | None:
        nodes = dict.fromkeys(node for nodes in self._equipped.values() for node in nodes)
        everyone = tuple(key for node in nodes for key in self._strangers(node))
        keys = self._member_by_member()
        if not (keys and self._is_enough(keys)):
            keys = everyone  # The greedy pass went another way, or the pods in the way are on other nodes.
            if not keys or len(keys) > self._trials or not self._is_enough(keys):
                return None
        if len(keys) <= self._trials:
            keys = minimal_subset(keys, self._is_enough)
        keys, fewest = self._shortest(keys, everyone)
        keys = tuple(sorted(keys))
        return Fix(
            message=group_release_message(keys, f"in {self._domain}"),
            kind="release",
            release=keys,
            fewest=fewest,
        )

    def _member_by_member(self) -> Keys:
        """Gives each member that is left the node where the fewest pods must leave."""
        cycle, scheduler = self._cycle, self._scheduler
        keys: list[str] = []
        with scheduler.trial():
            placed = [pod for pod, _ in self._placer.fill(cycle, self._domain).pods]
            left = [pod for pod in cycle.queued if not scheduler.locate(pod.key)]
            for shape in sorted(cycle.counts, key=lambda shape: list(shape.demands.values())):
                offers = self._offers(self._equipped[shape], [pod for pod in left if cycle.shapes[pod.key] is shape])
                while not cycle.is_met_by(placed) and (offer := next(offers, None)):
                    placed.append(offer[0])
                    keys += offer[1]
        return tuple(keys)

    def _offers(self, nodes: list[str], pods: list[Pod]) -> Iterator[tuple[Pod, Keys]]:
        """Places pods of one shape. Nodes with few pods are looked at first, and only a few at a time."""
        scheduler = self._scheduler
        unseen = iter(sorted(nodes, key=lambda node: len(scheduler.pods_on(node))))
        costs: dict[str, Keys] = {}
        for pod in pods:
            while len(costs) < _NODES_COMPARED and (node := next(unseen, None)):
                if (keys := self._cost(pod, node)) is not None:
                    costs[node] = keys
            if not costs:
                return
            node = min(costs, key=lambda each: len(costs[each]))
            leaving = tuple(filter(scheduler.locate, costs.pop(node)))
            for key in leaving:
                scheduler.release(key)
            if scheduler.place(pod, scheduler.nodes.only[node]):
                yield pod, leaving
                if pod is not pods[-1] and (keys := self._cost(pods[-1], node)) is not None:
                    costs[node] = keys

    def _cost(self, pod: Pod, node: str) -> Keys | None:
        scheduler = self._scheduler

        def is_enough(keys: Keys) -> bool:
            with released(scheduler, keys):
                return scheduler.attempt(pod, scheduler.nodes.only[node]).grants is not None

        strangers = self._strangers(node)
        if not is_enough(strangers):
            return None
        return () if not strangers or is_enough(()) else minimal_subset(strangers, is_enough)

    def _strangers(self, node: str) -> Keys:
        pods = self._scheduler.pods_on(node)
        return tuple(pod.key for pod in pods if pod.key not in self._members and not belongs_to_node(pod))

    def _shortest(self, keys: Keys, everyone: Keys) -> tuple[Keys, bool]:
        """Tries every shorter list for as long as the budget lasts, and says whether it did last."""
        shorter = (each for size in range(1, len(keys)) for each in combinations(everyone, size))
        budget = max(self._trials, 0)
        lists = list(islice(shorter, budget + 1))
        if len(lists) > budget:
            return keys, False
        return next(filter(self._is_enough, lists), keys), True

    def _is_enough(self, keys: Keys) -> bool:
        self._trials -= 1
        with released(self._scheduler, keys):
            return _fits(self._placer, self._cycle.group, self._domain)
