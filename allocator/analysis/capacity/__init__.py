"""How many more pods of one shape fit."""

from allocator.analysis.capacity.counting import capacity
from allocator.analysis.capacity.values import Capacity, CapacityOptions, Limit

__all__ = ["Capacity", "CapacityOptions", "Limit", "capacity"]
