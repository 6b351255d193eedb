"""The settings of a run."""

from typing import Annotated, Literal

from msgspec import Meta

from allocator.dra.ordering import KUBERNETES, parse_ordering
from allocator.dra.search.budget import DEFAULT_STEPS
from allocator.model.base import Value
from allocator.model.gates import FeatureGates

Scoring = Literal["least-allocated", "most-allocated"]
Arriving = Literal["together", "one-by-one"]
Gating = Literal["as-written", "until-complete", "none"]
DEFAULT_ASSIGNMENT_STEPS = 2_000
MOST_ASSIGNMENT_STEPS = 1_000_000
MOST_SEARCH_STEPS = 100 * DEFAULT_STEPS


class Options(Value, frozen=True, forbid_unknown_fields=True):
    gates: FeatureGates = FeatureGates()
    scoring: Scoring = "least-allocated"  # The strategy of kube-scheduler's NodeResourcesFit plugin.
    search_steps: Annotated[int, Meta(ge=1, le=MOST_SEARCH_STEPS)] = DEFAULT_STEPS  # For one pod on one node.
    order: str = KUBERNETES.text  # Of devices, as `parse_ordering` reads it.
    arrival: Arriving = "together"  # How the pending members of a group reach the scheduler.
    scheduling_gates: Gating = "as-written"  # Those of a group's members.
    assignment_steps: Annotated[int, Meta(ge=0, le=MOST_ASSIGNMENT_STEPS)] = DEFAULT_ASSIGNMENT_STEPS  # For one group.
    all_fixes: bool = False  # Whether to look for fixes however many differently shaped pods fail.

    def __post_init__(self) -> None:
        parse_ordering(self.order)


DEFAULT_OPTIONS = Options()
