"""What would place a pod that does not fit. Every fix is tried before it is offered."""

from allocator.analysis.fixes.adviser import Adviser
from allocator.analysis.fixes.running import simulate

__all__ = ["Adviser", "simulate"]
