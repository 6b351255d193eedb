"""Device selectors: the CEL environment that Kubernetes gives DRA."""

from allocator.cel.errors import CompileError, EvaluationError
from allocator.cel.selector import Comparison, Selector, compile_selector

__all__ = ["Comparison", "CompileError", "EvaluationError", "Selector", "compile_selector"]
