"""The pending pods placed under several orderings. Each trial stands alone, so trials can run anywhere."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from allocator.analysis.ordering.measures import Measures, measure
from allocator.analysis.parts import InParts
from allocator.dra.ordering import parse_ordering, random_order_notice
from allocator.model.base import Value
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.progress import Progress
from allocator.model.report import MODELLED, Notice
from allocator.scheduling import Options, simulate

MAX_ORDERINGS = 32
SHUFFLES = tuple(f"shuffled:{seed}" for seed in range(1, 6))
DEFAULT_ORDERINGS = ("kubernetes", "rank", "smallest-fit", "best-fit", *SHUFFLES)


class CompareOptions(Options, frozen=True):
    """A run's options, with several orderings in place of its one."""

    orderings: Annotated[tuple[str, ...], Meta(min_length=1, max_length=MAX_ORDERINGS)] = DEFAULT_ORDERINGS

    def __post_init__(self) -> None:
        if self.order != Options().order:
            raise InputError("a comparison takes orderings, a list", field="order")
        for text in self.orderings:
            parse_ordering(text)

    def trials(self) -> list[Options]:
        shared = {name: getattr(self, name) for name in Options.__struct_fields__}
        return [replace(Options(**shared), order=text) for text in dict.fromkeys(self.orderings)]


class Trial(Value, frozen=True, omit_defaults=False):
    order: str
    pending: int
    placed: int
    measures: Measures
    unplaced: tuple[str, ...]


class Comparison(Value, frozen=True, omit_defaults=False):
    trials: tuple[Trial, ...]
    warnings: tuple[Notice, ...] = ()
    modelled: str = MODELLED


def _split(cluster: Cluster, options: CompareOptions) -> list[Options]:
    parts = options.trials()
    for part in parts:
        parse_ordering(part.order).check(cluster.slices.values())
    return parts


def run_trial(cluster: Cluster, options: Options, progress: Progress | None = None) -> Trial:
    pods = simulate(cluster, options, progress).pods
    unplaced = tuple(pod.name for pod in pods if pod.outcome != "placed")
    order = parse_ordering(options.order).text
    return Trial(order, len(pods), len(pods) - len(unplaced), measure(cluster, options, pods), unplaced)


def _join(cluster: Cluster, trials: Sequence[Trial]) -> Comparison:
    notice = random_order_notice(cluster.nodes.values())
    return Comparison(tuple(trials), (notice,) if notice else ())


compare = InParts(_split, run_trial, Trial, _join)
