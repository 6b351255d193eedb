"""Work that falls into parts which need nothing of each other, so that they can be done anywhere and in any order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from allocator.model.cluster import Cluster
from allocator.model.progress import Progress

Asked = TypeVar("Asked")
Part = TypeVar("Part")
PartResult = TypeVar("PartResult")
Result = TypeVar("Result")


@dataclass(frozen=True)
class InParts(Generic[Asked, Part, PartResult, Result]):
    split: Callable[[Cluster, Asked], Sequence[Part]]  # It must give the same parts wherever it is called.
    work: Callable[[Cluster, Part, Progress | None], PartResult]
    part_result: type[PartResult]
    join: Callable[[Cluster, Sequence[PartResult]], Result]

    def __call__(self, cluster: Cluster, asked: Asked, progress: Progress | None = None) -> Result:
        """Does the parts here, one after another."""
        parts = self.split(cluster, asked)
        results = [self.work(cluster, part, _share(progress, index, len(parts))) for index, part in enumerate(parts)]
        return self.join(cluster, results)


def _share(progress: Progress | None, index: int, parts: int) -> Progress | None:
    return (lambda done, total: progress(index * total + done, parts * total)) if progress else None
