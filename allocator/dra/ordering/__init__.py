"""The order in which a node's devices are tried. docs/slice-order.md describes each one."""

from allocator.dra.ordering.orderings import KUBERNETES, ORDERINGS, Ordering, parse_ordering
from allocator.dra.ordering.versions import random_order_notice

__all__ = ["KUBERNETES", "ORDERINGS", "Ordering", "parse_ordering", "random_order_notice"]
