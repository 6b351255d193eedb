"""The kinds of run. A new one is a row of KINDS: the API, its schema, the worker and storage follow from that."""

from collections.abc import Callable
from dataclasses import dataclass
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

KindOptions = TypeVar("KindOptions", bound=Value)
KindResult = TypeVar("KindResult", bound=msgspec.Struct)

SIMULATE = "simulate"
CAPACITY = "capacity"
ASSIGN = "assign"
COMPARE = "compare"
WHAT_IFS = "what-ifs"
LINT = "lint"
SCALE_UP = "scale-up"
IMPORT = "import"  # A large upload's job. It changes the inventory, so it is not among KINDS.


@dataclass(frozen=True)
class OneNode(Generic[KindOptions]):
    """For a kind that looks at one node. That loads quickly, so its options are checked before it is queued."""

    node: Callable[[KindOptions], str]
    pod_keys: Callable[[KindOptions], tuple[str, ...]]
    check: Callable[[Cluster, KindOptions], object]


@dataclass(frozen=True)
class Kind(Generic[KindOptions, KindResult]):
    title: str
    options: type[KindOptions]
    engine: Callable[[Cluster, KindOptions, Progress], KindResult]  # One that is InParts spreads over the workers.
    result: type[KindResult]
    scope: OneNode[KindOptions] | None = None
    screen: Callable[[KindOptions], KindOptions] = lambda options: options  # Cuts them down to what may be stored.

    def read_options(self, plain: object) -> KindOptions:
        check_depth(plain)
        try:
            return from_plain(plain, self.options)
        except msgspec.ValidationError as error:
            raise InputError(str(error), field="options") from error


KINDS: dict[str, Kind[Any, Any]] = {
    SIMULATE: Kind("Simulation", Options, fixes.simulate, Report),
    CAPACITY: Kind("Capacity", capacity.CapacityOptions, capacity.capacity, capacity.Capacity),
    SCALE_UP: Kind("Scale-up plan", scaling.ScaleOptions, scaling.plan_scale_up, scaling.Plan),
    LINT: Kind("Lint", lint.LintOptions, lint.lint_report, lint.LintReport),
    COMPARE: Kind("Order comparison", comparison.CompareOptions, comparison.compare, comparison.Comparison),
    WHAT_IFS: Kind(
        "What-if comparison",
        variants.VariantOptions,
        variants.compare_what_ifs,
        variants.Variants,
        screen=variants.VariantOptions.screened,
    ),
    ASSIGN: Kind(
        "CPU assignment",
        AssignmentRequest,
        cpu.assign_cpus,
        AssignmentResult,
        OneNode(lambda request: request.node, lambda request: request.pod_keys, cpu.check_request),
    ),
}


def title_of(kind: str) -> str:
    return "Import" if kind == IMPORT else KINDS[kind].title
