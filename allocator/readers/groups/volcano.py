"""Volcano: a PodGroup with its tasks and subgroups, in tiers of HyperNodes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial

from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.group_kinds import HyperNode, MemberSelector, NetworkTopology, SubGroupPolicy, VolcanoGroup
from allocator.model.groups import VOLCANO_ANNOTATIONS, Group
from allocator.model.levels import ANYWHERE, Level
from allocator.model.meta import KubernetesObject
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.readers.groups.membership import beside, pods_by

_SOURCE = "Volcano"
_TASK = "volcano.sh/task-spec"
_NO_TIERS = Notice(
    "topology_missing",
    "The group asks for a tier of HyperNodes that the input does not hold, so it is placed as a gang on any nodes.",
)


def groups(cluster: Cluster, pods: Sequence[Pod]) -> Iterator[Group]:
    tiers = _Tiers(cluster)
    for key, members in pods_by(pods, _group_key).items():
        item = cluster.of(VolcanoGroup).get(key)
        if item is None:
            yield Group(key, _SOURCE, members, missing=f"{VolcanoGroup.KIND} {key}")
            continue
        parts = _parts(item, members, tiers)
        topologies = (item.spec.network_topology, *(each.network_topology for each in item.spec.sub_group_policy))
        yield Group(
            key,
            _SOURCE,
            () if parts else members,
            parts,
            min_pods=max(1, item.spec.min_member),
            levels=tiers.levels(item.spec.network_topology),
            notices=(_NO_TIERS,) if any(each and not tiers.allowed(each) for each in topologies) else (),
        )


def _group_key(pod: Pod) -> str | None:
    return beside(pod, next(filter(None, map(pod.metadata.annotations.get, VOLCANO_ANNOTATIONS)), None))


def _parts(item: VolcanoGroup, pods: tuple[Pod, ...], tiers: "_Tiers") -> tuple[Group, ...]:
    """The groups within it, if it has any. The pods that are in none form one more."""
    parts = [*_subgroups(item, pods, tiers)] or [*_tasks(item, pods)]
    taken = {pod.key for part in parts for pod in part.members}
    rest = tuple(pod for pod in pods if pod.key not in taken)
    return (*parts, Group(f"{item.key}/others", _SOURCE, rest)) if parts and rest else tuple(parts)


def _tasks(item: VolcanoGroup, pods: tuple[Pod, ...]) -> Iterator[Group]:
    """Volcano ignores the tasks' minimums when they add up to more than the group's."""
    by_task = pods_by(pods, lambda pod: pod.metadata.annotations.get(_TASK))
    for task, least in item.spec.min_task_member.items():
        if least and sum(item.spec.min_task_member.values()) <= item.spec.min_member:
            yield Group(f"{item.key}/{task}", _SOURCE, by_task.get(task, ()), min_pods=least, is_required=True)


def _subgroups(item: VolcanoGroup, pods: tuple[Pod, ...], tiers: "_Tiers") -> Iterator[Group]:
    for policy in item.spec.sub_group_policy:
        key, levels, least = f"{item.key}/{policy.name}", tiers.levels(policy.network_topology), policy.min_sub_groups
        subgroups = tuple(
            Group(f"{key}/{'/'.join(values) or 0}", _SOURCE, members, min_pods=policy.sub_group_size, levels=levels)
            for values, members in pods_by(pods, partial(_subgroup_of, policy)).items()
        )
        if subgroups or least:
            yield Group(key, _SOURCE, children=subgroups, min_children=least, is_required=bool(least))
        pods = tuple(pod for pod in pods if _subgroup_of(policy, pod) is None)


def _subgroup_of(policy: SubGroupPolicy, pod: Pod) -> tuple[str, ...] | None:
    labels = pod.metadata.labels
    if policy.label_selector.matches(labels) and all(key in labels for key in policy.match_label_keys):
        return tuple(labels[key] for key in policy.match_label_keys)
    return None


class _Tiers:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._items = cluster.of(HyperNode)

    def levels(self, topology: NetworkTopology | None) -> tuple[Level, ...]:
        allowed = self.allowed(topology) if topology else ()
        return allowed if allowed and topology and topology.mode == "hard" else (*allowed, ANYWHERE)

    def allowed(self, topology: NetworkTopology) -> tuple[Level, ...]:
        if topology.mode == "soft":
            return tuple(self._levels.values())
        highest = 1 if topology.highest_tier_allowed is None else topology.highest_tier_allowed
        if name := topology.highest_tier_name:
            highest = max((item.spec.tier for item in self._items.values() if item.spec.tier_name == name), default=-1)
        return tuple(level for tier, level in self._levels.items() if tier <= highest)

    @cached_property
    def _levels(self) -> dict[int, Level]:
        """Lowest first. A HyperNode can hold only those of lower tiers, which rules out loops."""
        levels: dict[int, Level] = {}
        nodes_of: dict[str, tuple[str, ...]] = {}
        for tier in sorted({item.spec.tier for item in self._items.values()}):
            items = [item for item in self._items.values() if item.spec.tier == tier]
            domains = {item.name: tuple(dict.fromkeys(self._nodes(item, nodes_of))) for item in items}
            levels[tier] = Level(items[0].spec.tier_name or f"tier-{tier} HyperNode", domains)
            nodes_of |= domains
        return levels

    def _nodes(self, item: HyperNode, nodes_of: Mapping[str, tuple[str, ...]]) -> Iterator[str]:
        for member in item.spec.members:
            if member.type == "Node":
                yield from _selected(item, member.selector, self._cluster.nodes)
            else:
                for name in _selected(item, member.selector, self._items):
                    yield from nodes_of.get(name, ())


def _selected(item: HyperNode, selector: MemberSelector, objects: Mapping[str, KubernetesObject]) -> Iterable[str]:
    if selector.exact_match:
        return objects.keys() & {selector.exact_match.name}
    if labels := selector.label_match:
        return [name for name, each in objects.items() if labels.matches(each.metadata.labels)]
    if not selector.regex_match:
        return ()
    import re2

    quiet = re2.Options()
    quiet.log_errors = False
    try:
        return list(filter(re2.compile(selector.regex_match.pattern, quiet).search, objects))
    except re2.error:
        raise InputError("not a regular expression", subject=f"HyperNode {item.name}", field="regexMatch") from None
