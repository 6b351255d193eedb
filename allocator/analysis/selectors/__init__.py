"""Selectors tried on every device of a cluster, for the selector tester and for lint."""

from allocator.analysis.selectors.catalogue import Catalogue
from allocator.analysis.selectors.trial import examine, expressions_of, try_selector
from allocator.analysis.selectors.values import SelectorTrial

__all__ = ["Catalogue", "SelectorTrial", "examine", "expressions_of", "try_selector"]
