"""The scheduler decides on the members that it has seen, so the way in which they reach it can change the outcome."""

from dataclasses import replace

from msgspec import structs

from allocator.model.fixes import Fix, GroupEdit
from allocator.model.group_report import Arrival
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.wording import counted
from allocator.scheduling.groups.cycle import Cycle, Placement
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.options import Arriving

_WAYS: tuple[Arriving, ...] = ("together", "one-by-one")


def without_gates(group: Group) -> Group:
    """The members that were gated come last."""
    pods = sorted(group.pods, key=lambda pod: bool(pod.spec.scheduling_gates))
    return replace(group, pods=tuple(map(ungated, pods)), children=tuple(map(without_gates, group.children)))


def ungated(pod: Pod) -> Pod:
    if not pod.spec.scheduling_gates:
        return pod
    return structs.replace(pod, spec=structs.replace(pod.spec, scheduling_gates=()))


def planned(placer: Placer, group: Group, arrival: Arriving) -> Placement:
    """What would be placed if the members arrived in that way. It changes nothing."""
    cycle = placer.cycle(group)
    is_at_once = arrival == "together" or cycle.size <= group.fewest
    if is_at_once and len(group.levels) == 1:
        return placer.plan(cycle)
    with placer.scheduler.trial():
        return placer.settle(group) if is_at_once else _one_by_one(placer, cycle)


def _one_by_one(placer: Placer, cycle: Cycle) -> Placement:
    group, placement = cycle.group, Placement()
    seen = set(cycle.running)
    for pod in cycle.queued:
        seen.add(pod.key)
        if len(seen) >= group.fewest:
            placement.add(placer.settle(group.only(seen)))
        if placement and not group.children:  # It is pinned now, and a cycle takes its members one by one anyway.
            placement.add(placer.settle(group))
            break
        if len(seen) == cycle.least and not (group.children or placer.plan(cycle)):
            break  # If all of them together fit nowhere, neither do the first few.
    return placement


def arrivals(placer: Placer, group: Group, known: dict[Arriving, Placement]) -> tuple[Arrival, ...]:
    """Both outcomes, once every gate is lifted, if they place different numbers of members."""
    cycle = placer.cycle(without_gates(group))
    has_choice = any(level.name for each in group.tree() for level in each.levels)
    if not has_choice or len(cycle.queued) < 2 or cycle.size <= group.fewest:
        return ()
    outcomes = []
    for way in _WAYS:
        placement = known[way] if way in known else planned(placer, cycle.group, way)
        nodes, domain = placement.nodes, placement.domains.get(group.key)
        stranded = tuple(pod.key for pod in cycle.queued if pod.key not in nodes)
        outcomes.append(Arrival(way, str(domain or ""), len(cycle.running) + len(nodes), stranded))
    return tuple(outcomes) if outcomes[0].placed != outcomes[1].placed else ()


def arrival_warning(group: Group, outcomes: tuple[Arrival, ...]) -> Notice:
    together, singly = (f"{each.placed:,} {'runs' if each.placed == 1 else 'run'}" for each in outcomes)
    places = [f" in {each.domain}" if each.domain else "" for each in outcomes]
    size = outcomes[0].placed + len(outcomes[0].stranded)
    reason = f"as soon as it sees {counted(group.fewest, 'member')}"
    return Notice(
        "arrival_order",
        f"The scheduler fixes the domain of {group.key} {reason}. If all {size:,} arrive together, {together}"
        f"{places[0]}; one by one, {singly}{places[1]}. Make it a gang of all its members, or hold them with "
        "scheduling gates until the last exists.",
    )


def arrival_fixes(placer: Placer, group: Group, outcomes: tuple[Arrival, ...]) -> list[Fix]:
    together, singly = outcomes
    if together.placed < singly.placed:
        return []
    where = f"{together.placed:,} run in {together.domain}"
    gates = (
        f"Create every member with a scheduling gate, and lift the gates once the last exists: {where}. "
        "Gates come off one pod at a time, so the scheduler can still start early."
    )
    fixes = [Fix(message=gates, kind="gates")]
    gang = replace(without_gates(group), min_pods=together.placed)
    newly_placed = len(placer.cycle(gang).queued) - len(together.stranded)
    if not group.children and len(planned(placer, gang, "one-by-one").pods) == newly_placed:
        edit = GroupEdit(group.key, together.placed, lift_gates=any(pod.spec.scheduling_gates for pod in group.pods))
        change = f"Make it a gang of {together.placed:,}{' and lift its gates' if edit.lift_gates else ''}"
        message = f"{change}: it then runs in {together.domain} however its members arrive."
        fixes.insert(0, Fix(message=message, kind="gang", group=edit))
    return fixes
