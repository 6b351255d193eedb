"""The cause that a group's members get when they are not placed."""

from msgspec.structs import replace

from allocator.model.causes import Cause
from allocator.model.report import NodeGroupCause, PodCause
from allocator.scheduling.groups import causes
from allocator.scheduling.groups.cycle import Cycle
from allocator.scheduling.groups.survey import Shortfall
from allocator.scheduling.results import plain_cause

DOMAINS_IN_A_CAUSE = 16


def hindrance(cycle: Cycle) -> Cause | None:
    """What keeps the queued members from being tried at all."""
    group, level = cycle.group, cycle.group.levels[-1]
    if not cycle.queued:
        return None
    if group.missing:
        return causes.GroupMissing(group=group.key, subject=group.missing)
    if group.fault:
        return causes.GroupInvalid(group=group.key, problem=group.fault)
    if not cycle.is_met_by(cycle.queued):
        return causes.GangIncomplete(group=group.key, wanted=group.fewest, available=cycle.size, gated=len(cycle.gated))
    if cycle.running and not cycle.domains(level):
        problem = f"the members that already run are not all in one {level.noun or 'flavor'}"
        return causes.GroupInvalid(group=group.key, problem=problem)
    return None


def no_domain_fits(kind: type[causes.NoDomainFits], cycle: Cycle, found: list[Shortfall], wanted: int) -> PodCause:
    """`found` has the closest domain first, whose own cause is kept among the `others`."""
    level = cycle.group.levels[-1]
    refusal = kind(group=cycle.group.key, level=level.name, noun=level.noun, wanted=wanted)
    if not found:
        return plain_cause(refusal)
    domain, result, cause, _ = found[0]
    refusal = replace(
        refusal,
        closest=str(domain),
        available=result.fits,
        finding=result.message,
        request=result.short,
        domains=tuple(each.result for each in found[:DOMAINS_IN_A_CAUSE]),
        domain_count=len(found),
    )
    if cause is None:
        return plain_cause(refusal)
    own = NodeGroupCause(**{name: getattr(cause, name) for name in NodeGroupCause.__struct_fields__})
    unplaced = {pod.key for pod in cycle.queued}  # Some of them were in the way, but only during the simulation.
    return replace(
        plain_cause(refusal),
        nodes=cause.nodes,
        node_count=cause.node_count,
        holders=tuple(key for key in cause.holders if key not in unplaced),
        others=(own, *cause.others),
    )
