"""Counting what nodes have free, which can show that many pods do not fit without placing any."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, runtime_checkable

from allocator.model.pods import Pod

UNLIMITED = 1 << 100


class Stock(Protocol):
    """Something that pods use up, such as memory or one kind of device. No answer is ever less than the truth."""

    @property
    def name(self) -> str: ...

    def glance(self, node: str) -> tuple[int, int]:
        """How much the node has, and how much of that is free: rough, and quick enough to ask of every node."""

    def free(self, node: str) -> int:
        """A closer bound, which costs more."""


class StockDemand(NamedTuple):
    stock: Stock  # The same object for pods that draw on the same stock.
    amount: int
    claim: str = ""  # Pods whose demands have the same claim take the amount once between them.


@runtime_checkable
class Stocked(Protocol):
    """A resource that can be counted."""

    def demands(self, pod: Pod) -> Iterable[StockDemand]:
        """What the pod is sure to use up, on whatever node."""
