"""Changes after which the scheduler would place a refused group. Each is tried before it is offered."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from msgspec import structs

from allocator.analysis.fixes.drafts import Draft, edited_group
from allocator.analysis.fixes.edits import edit_if_emptied, find_edits, sized_for_empty_nodes
from allocator.analysis.fixes.group_release import could_fit_if_empty, fits_in, group_release
from allocator.analysis.fixes.release import released
from allocator.analysis.fixes.wording import group_release_message
from allocator.analysis.what_if.editing import claim_specs
from allocator.model.cluster import Cluster
from allocator.model.fixes import Fix, GroupEdit, PodEdit
from allocator.model.levels import ANYWHERE, Level, likely_levels
from allocator.model.pods import Pod
from allocator.scheduling import Options
from allocator.scheduling.groups import GroupScheduler
from allocator.scheduling.groups.cycle import Cycle
from allocator.scheduling.groups.placer import Placer
from allocator.scheduling.groups.site import Domain
from allocator.scheduling.groups.survey import Shortfall, survey

_DOMAINS_TRIED = 3


class GroupAdviser:
    """Like groups share one search for pods to release, for as long as the cluster only fills up."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._releases: dict[Hashable, tuple[Fix, Domain] | None] = {}

    def fixes(self, placer: Placer, cycle: Cycle, found: list[Shortfall]) -> list[Fix]:
        """`found` has the closest domain first. The members are edited only if nothing else helps."""
        closest = found[0]
        fixes = (
            self._release(placer, cycle, lambda: found),
            _smaller(placer, cycle, closest),
            _wider(placer, cycle, closest.domain),
        )
        return [fix for fix in fixes if fix] or self._member_edits(placer, cycle)

    def _release(self, placer: Placer, cycle: Cycle, shortfalls: Callable[[], list[Shortfall]]) -> Fix | None:
        likeness = _likeness(cycle)
        if likeness not in self._releases or not _still_holds(placer, cycle, self._releases[likeness]):
            self._releases[likeness] = _new_release(placer, cycle, shortfalls())
        release = self._releases[likeness]
        return release[0] if release else None

    def _member_edits(self, placer: Placer, cycle: Cycle) -> list[Fix]:
        """The edits that place a member which fits nowhere even alone, made to all members like it.

        If the group then still lacks room, one of them comes with the pods to release at its turn, yet to be confirmed.
        """
        scheduler = placer.scheduler
        refused = next((pod for pod in cycle.queued if scheduler.attempt(pod).grants is None), None)
        if refused is None:
            return []
        members = [pod for pod in cycle.queued if _is_like(scheduler.cluster, pod, refused)]
        groups = GroupScheduler(scheduler, self._options)

        def is_placed(draft: Draft) -> bool:
            with scheduler.trial():
                return bool(groups.place(edited_group(scheduler, cycle.group, members, draft.edit)))

        def release_for(draft: Draft) -> Fix | None:
            group = edited_group(scheduler, cycle.group, members, draft.edit)
            edited_placer = groups.placer(group)
            edited = edited_placer.cycle(group, cycle.within)
            return self._release(edited_placer, edited, lambda: survey(edited_placer, edited))

        def lowered(drafts: Iterable[Draft | None], works: Callable[[Draft], bool]) -> Iterator[Draft]:
            own = (draft for draft in drafts if draft and not _edits_shared_claim(cycle, refused, draft.edit))
            return filter(None, (draft.lowered_until(works) for draft in own))

        placed, partial = find_edits(Draft.of(scheduler, refused), scheduler.attempt(refused).refusals())
        if enough := [_for_members(draft, members) for draft in lowered(placed, is_placed)]:
            return enough
        drafts = [*map(sized_for_empty_nodes, filter(None, [*placed, partial])), edit_if_emptied(scheduler, refused)]
        for draft in lowered(drafts, lambda each: is_placed(each) or bool(release_for(each))):
            if is_placed(draft):
                return [_for_members(draft, members)]
            if release := release_for(draft):
                fix = _for_members(draft, members)
                return [structs.replace(fix, also_release=release.release, fewest=release.fewest)]
        return []


def _likeness(cycle: Cycle) -> Hashable:
    """Equal for groups that fit in the same places."""
    group, shapes = cycle.group, [cycle.shapes[pod.key] for pod in cycle.queued]
    if group.children or cycle.running or not all(shape.is_independent for shape in cycle.counts):
        return group
    domains = tuple(domain.nodes for domain in cycle.domains(group.levels[-1]))
    return group.levels[-1].name, domains, cycle.least, *((shape.allowed, *shape.needs) for shape in shapes)


def _still_holds(placer: Placer, cycle: Cycle, release: tuple[Fix, Domain] | None) -> bool:
    if release is None:
        return True
    fix, domain = release
    if not all(map(placer.scheduler.locate, fix.release)):
        return False
    with released(placer.scheduler, fix.release):
        return fits_in(placer, cycle.group, domain)


def _new_release(placer: Placer, cycle: Cycle, found: list[Shortfall]) -> tuple[Fix, Domain] | None:
    """In the closest domain that is large enough at all."""
    large_enough = (each.domain for each in found if could_fit_if_empty(cycle, each.domain))
    for domain in islice(large_enough, _DOMAINS_TRIED):
        if release := group_release(placer, cycle, domain):
            message = group_release_message(release.pods, f"in {domain}")
            return Fix(message=message, kind="release", release=release.pods, fewest=release.fewest), domain
    return None


def _smaller(placer: Placer, cycle: Cycle, closest: Shortfall) -> Fix | None:
    fits = closest.result.fits
    if cycle.group.children or fits <= len(cycle.running):
        return None
    if not fits_in(placer, replace(cycle.group, min_pods=fits), closest.domain):
        return None
    message = f"Lower its minimum from {cycle.least:,} to {fits:,}, which {closest.domain} takes."
    return Fix(message=message, kind="gang", group=GroupEdit(cycle.group.key, minimum=fits))


def _wider(placer: Placer, cycle: Cycle, closest: Domain) -> Fix | None:
    """The narrowest of the levels above at which the domain around the closest one takes the group."""
    if not (closest.level.name and closest.names):
        return None
    labels = likely_levels(placer.scheduler.cluster.nodes[closest.names[0]].labels)
    above = labels[: labels.index(closest.level.name)] if closest.level.name in labels else labels
    tried = closest.nodes
    for level in (*map(Level, reversed(above)), ANYWHERE):
        around = next((each for each in cycle.domains(level) if each.nodes & tried == tried != each.nodes), None)
        if around and fits_in(placer, cycle.group, around):
            change = f"Ask for one {level.noun} ({level.name}) instead" if level.name else "Drop the constraint"
            message = f"{change} of one {closest.level.noun}: {around} takes it."
            return Fix(message=message, kind="level", group=GroupEdit(cycle.group.key, level=level.name))
        tried = around.nodes if around else tried
    return None


def _for_members(draft: Draft, members: Sequence[Pod]) -> Fix:
    fix, whom = draft.as_fix(), draft.original.key if len(members) == 1 else f"{len(members):,} members"
    message = f"For {whom}: {fix.message[0].lower()}{fix.message[1:]}"
    return structs.replace(fix, message=message, members=tuple(pod.key for pod in members))


def _is_like(cluster: Cluster, pod: Pod, other: Pod) -> bool:
    """Whether the same edit means the same for both."""

    def editable(each: Pod) -> object:
        spec = each.spec
        return spec.containers, spec.init_containers, spec.node_selector, claim_specs(cluster, each)

    return editable(pod) == editable(other)


def _edits_shared_claim(cycle: Cycle, pod: Pod, edit: PodEdit) -> bool:
    keys = {pod.claim_key(entry) for entry in pod.spec.resource_claims if entry.name in edit.claims}
    return any(other.key != pod.key and not keys.isdisjoint(other.claim_keys) for other in cycle.group.members)
