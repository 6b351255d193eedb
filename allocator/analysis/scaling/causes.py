"""Why a pod still waits after a plan."""

from collections.abc import Mapping

from allocator.analysis.scaling.plan import amount_in
from allocator.analysis.scaling.policy import Unit
from allocator.model.base import Value
from allocator.model.causes import Cause
from allocator.model.report import NodeGroupCause, PodCause
from allocator.model.wording import counted, listed
from allocator.scheduling import Refusal
from allocator.scheduling.refusals import distance

_GROUPS_SHOWN = 8


class Binding(Value, frozen=True, omit_defaults=False):
    """A limit that keeps a pod waiting."""

    name: str
    unit: Unit
    max: int
    needed: int  # The maximum that admits the pod.

    @property
    def allowance(self) -> str:
        return amount_in(self.unit, self.max) if self.unit == "bytes" else counted(self.max, self.unit[:-1])


class LimitReached(Cause, frozen=True, kw_only=True):
    """`request`, `available` and `wanted` are the name, the maximum and the needed value of the first limit."""

    code = "limit_reached"
    group: str
    nodes_needed: int  # Of the group, beyond the plan.
    for_others_too: bool = False
    limits: tuple[Binding, ...]
    confirmed: bool  # Whether a plan with the needed values placed the pod. If not, they are an estimate.

    def sentence(self, node: str) -> str:
        about = "" if self.confirmed else "about "
        others = " for it and the pods ahead of it" if self.for_others_too else ""
        caps = [f"{each.name} allows {each.allowance}" for each in self.limits]
        values = listed([amount_in(each.unit, each.needed) for each in self.limits], len(caps))
        maximums = f"A maximum of {about}{values}" if len(caps) == 1 else f"Maximums of {about}{values}"
        return (
            f"Needs {about}{counted(self.nodes_needed, 'more node')} of {self.group}{others}, but "
            f"{listed(caps, len(caps))}. {maximums} {'would' if self.confirmed else 'may'} admit it."
        )


class NewNodesTaken(Cause, frozen=True, kw_only=True):
    code = "new_nodes_taken"
    group: str
    scheduler_spreads: bool

    def sentence(self, node: str) -> str:
        advice = ", or with most-allocated scoring" if self.scheduler_spreads else ""
        return (
            f"An empty node of {self.group} would take it once the other pods run, but not at its turn in the queue, "
            f"however many are added. Plan again when they run{advice}."
        )


def no_template_fits(refusals: Mapping[str, Refusal]) -> PodCause:
    """From the refusal of each group's empty node."""
    closest = sorted(refusals, key=lambda group: distance(refusals[group]))[:_GROUPS_SHOWN]
    others = tuple(_group_cause(group, refusals[group], in_full=group == closest[0]) for group in closest)
    first = others[0]
    return PodCause(
        code="no_template_fits",
        message=f"It fits no node group. {first.message}",
        request=first.request,
        wanted=first.wanted,
        available=first.available,
        others=others,
    )


def _group_cause(group: str, refusal: Refusal, *, in_full: bool) -> NodeGroupCause:
    # In full, a selector that matches nothing would speak of the whole cluster and not of the template.
    cause = refusal.explain() if in_full and refusal.cause.code != "selector_matches_nothing" else refusal.cause
    message = cause.sentence(f"a new {group} node").replace(". a new ", ". A new ")
    return NodeGroupCause(
        code=cause.code,
        message=message[0].upper() + message[1:],
        nodes=(group,),
        node_count=1,
        request=cause.request,
        wanted=cause.wanted,
        available=cause.available,
    )
