"""The nodes' plain resources as arrays, for a request that is cheaper to put to all nodes at once than to each."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from allocator.scheduling.resource_scores import resource_points
from allocator.scheduling.scores import Levels

Column = NDArray[np.int64]
Usage = tuple[int, int, int, int, int, int]  # CPU and memory: allocatable, requested, and requested as scored.
_LARGEST = 2**53  # Of the amounts that divide here just as Python's integers do.


class Columns:
    """`free(node, resource)` and `usage(node)` are asked again only for the nodes put in `changed`."""

    def __init__(
        self, names: Sequence[str], packs: bool, usage: Callable[[str], Usage], free: Callable[[str, str], int]
    ) -> None:
        self.changed = set(names)
        self._positions = {name: position for position, name in enumerate(names)}
        self._packs = packs
        self._usage_on, self._free_on = usage, free
        self._usage = np.zeros((6, len(names)), np.int64)
        self._free: dict[str, Column] = {}
        self._oversized: set[str] = set()

    def levels(self, requests: Iterable[tuple[str, int]], added: Sequence[int]) -> Levels | None:
        """The nodes with room, by their points; None if an amount is too large for that."""
        self._catch_up()
        if self._oversized or max(added) >= _LARGEST:
            return None
        fits = np.ones(len(self._positions), np.bool_)
        for name, amount in requests:
            if amount >= _LARGEST:
                return None
            fits &= self._free_column(name) >= amount
        points = resource_points(list(self._usage), added, self._packs, np.minimum).astype(np.uint8)
        return {
            level: int.from_bytes(np.packbits(fits & (points == level), bitorder="little").tobytes(), "little")
            for level in np.flatnonzero(np.bincount(points[fits])).tolist()
        }

    def _catch_up(self) -> None:
        for node in self.changed:
            position, usage = self._positions[node], self._usage_on(node)
            if max(map(abs, usage)) >= _LARGEST:
                self._oversized.add(node)
                continue
            self._oversized.discard(node)
            self._usage[:, position] = usage
            for name, column in self._free.items():
                column[position] = self._bounded_free(node, name)
        self.changed.clear()

    def _bounded_free(self, node: str, name: str) -> int:
        return max(0, min(self._free_on(node, name), _LARGEST))

    def _free_column(self, name: str) -> Column:
        if name not in self._free:
            self._free[name] = np.array([self._bounded_free(node, name) for node in self._positions], np.int64)
        return self._free[name]
