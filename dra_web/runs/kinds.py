"""The kinds of run. A new one is a row of KINDS: the API, its schema, the worker and storage follow from that."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Generic, TypeVar

import msgspec

from allocator import cpu
from allocator.analysis import capacity, fixes, lint, scaling, variants
from allocator.analysis.ordering import comparison
from allocator.cpu.views import AssignmentRequest, AssignmentResult
from allocator.model.base import Value, from_plain
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.progress import Progress
from allocator.model.report import Report
from allocator.readers.documents import check_depth
from allocator.scheduling.options import Options
from dra_web.runs import checks, headlines
from dra_web.runs.inputs import load_assigned_node
from dra_web.runs.models import Run

KindOptions = TypeVar("KindOptions", bound=Value)
KindResult = TypeVar("KindResult", bound=msgspec.Struct)
SchedulerOptions = TypeVar("SchedulerOptions", bound=Options)

SIMULATE = "simulate"
CAPACITY = "capacity"
ASSIGN = "assign"
COMPARE = "compare"
WHAT_IFS = "what-ifs"
LINT = "lint"
SCALE_UP = "scale-up"
IMPORT = "import"  # A large upload's job. It changes the inventory, so it is not among KINDS.


@dataclass(frozen=True)
class Kind(Generic[KindOptions, KindResult]):
    title: str
    options: type[KindOptions]
    engine: Callable[[Cluster, KindOptions, Progress], KindResult]  # One that is InParts spreads over the workers.
    result: type[KindResult]
    headline: Callable[[KindResult], str]
    # Called before a run is queued. Returns the options to store, or raises InputError.
    check: Callable[[Run, KindOptions], KindOptions] = lambda _run, options: options
    # For a kind that needs only part of the cluster, unless it has a what-if.
    load_part: Callable[[Run, KindOptions], Cluster] | None = None

    def read_options(self, plain: object) -> KindOptions:
        check_depth(plain)
        try:
            return from_plain(plain, self.options)
        except msgspec.ValidationError as error:
            raise InputError(str(error), field="options") from error


KINDS: dict[str, Kind[Any, Any]] = {
    SIMULATE: Kind("Simulation", Options, fixes.simulate, Report, headlines.of_simulation),
    CAPACITY: Kind(
        "Capacity",
        capacity.CapacityOptions,
        capacity.capacity,
        capacity.Capacity,
        attrgetter("headline"),
        checks.check_capacity,
    ),
    SCALE_UP: Kind(
        "Scale-up plan",
        scaling.ScaleOptions,
        scaling.plan_scale_up,
        scaling.Plan,
        attrgetter("headline"),
        checks.check_scale_up,
    ),
    LINT: Kind("Lint", lint.LintOptions, lint.lint_report, lint.LintReport, headlines.of_lint),
    COMPARE: Kind(
        "Order comparison",
        comparison.CompareOptions,
        comparison.compare,
        comparison.Comparison,
        headlines.of_comparison,
    ),
    WHAT_IFS: Kind(
        "What-if comparison",
        variants.VariantOptions,
        variants.compare_what_ifs,
        variants.Variants,
        headlines.of_variants,
        checks.check_variants,
    ),
    ASSIGN: Kind(
        "CPU assignment",
        AssignmentRequest,
        cpu.assign_cpus,
        AssignmentResult,
        headlines.of_assignment,
        checks.check_assignment,
        load_assigned_node,
    ),
}


def title_of(kind: str) -> str:
    return "Import" if kind == IMPORT else KINDS[kind].title


def options_of(run: Run) -> Any:
    """Returns the run's options, of the type that its kind names."""
    return KINDS[run.kind].read_options(run.options)


def scheduler_options(run: Run, wanted: type[SchedulerOptions]) -> SchedulerOptions:
    """Returns the options that all scheduling kinds share, for a run of another kind."""
    shared = {name: value for name, value in run.options.items() if name in Options.__struct_encode_fields__}
    return from_plain(shared, wanted)
