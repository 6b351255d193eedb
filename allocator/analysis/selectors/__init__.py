"""Selectors tried on every device of a cluster, for the selector tester and for lint."""

from allocator.analysis.selectors.catalogue import Catalogue, Selection
from allocator.analysis.selectors.trial import examine, try_selector
from allocator.analysis.selectors.values import SelectorTrial

__all__ = ["Catalogue", "Selection", "SelectorTrial", "examine", "try_selector"]
