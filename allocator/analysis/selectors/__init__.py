"""Selectors tried on every device of a cluster, for the selector tester and for lint."""

from allocator.analysis.selectors.catalogue import Catalogue, Contents
from allocator.analysis.selectors.trial import examine, expressions_of, try_selector
from allocator.analysis.selectors.values import SelectorTrial

__all__ = ["Catalogue", "Contents", "SelectorTrial", "examine", "expressions_of", "try_selector"]
