"""Several what-ifs side by side, each held against the cluster as it is."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from allocator.analysis.difference import Change, difference
from allocator.analysis.parts import InParts
from allocator.analysis.what_if import WhatIf, apply_what_if, screened
from allocator.model.base import Value
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.progress import Progress
from allocator.model.report import MODELLED, PodResult
from allocator.scheduling import Options, simulate

MAX_VARIANTS = 32


class VariantOptions(Options, frozen=True):
    what_ifs: Annotated[tuple[WhatIf, ...], Meta(max_length=MAX_VARIANTS)] = ()

    def __post_init__(self) -> None:
        if not self.what_ifs:
            raise InputError("give at least one what-if", field="whatIfs")

    def screened(self) -> "VariantOptions":
        return replace(self, what_ifs=tuple(map(screened, self.what_ifs)))


class Simulated(Value, frozen=True):
    sentences: tuple[str, ...]
    pods: tuple[PodResult, ...]


class Variant(Value, frozen=True, omit_defaults=False):
    sentences: tuple[str, ...]  # What the what-if does.
    outcomes: dict[str, int]
    changed: dict[Change, tuple[str, ...]]  # The pods that fare differently with it.


class Variants(Value, frozen=True, omit_defaults=False):
    variants: tuple[Variant, ...]  # The first is the cluster as it is.
    modelled: str = MODELLED


def _split(_cluster: Cluster, options: VariantOptions) -> list[tuple[Options, WhatIf]]:
    return [(options, what_if) for what_if in (WhatIf(), *options.what_ifs)]


def _simulate(cluster: Cluster, part: tuple[Options, WhatIf], progress: Progress | None) -> Simulated:
    options, what_if = part
    report = simulate(apply_what_if(cluster, what_if), options, progress)
    return Simulated(tuple(what_if.sentences()), tuple(report.pods))


def _variant(base: Simulated, tried: Simulated) -> Variant:
    found = difference(base.pods, tried.pods)
    changed = {change: tuple(pod.name for pod in found.pods if pod.change == change) for change in found.changes}
    return Variant(tried.sentences, dict(Counter(pod.outcome for pod in tried.pods)), changed)


def _join(_cluster: Cluster, results: Sequence[Simulated]) -> Variants:
    return Variants(tuple(_variant(results[0], each) for each in results))


compare_what_ifs = InParts(_split, _simulate, Simulated, _join)
