"""The settings of a run."""

from typing import Literal

from allocator.model.base import Value
from allocator.model.gates import FeatureGates

Scoring = Literal["least-allocated", "most-allocated"]


class Options(Value, frozen=True, forbid_unknown_fields=True):
    gates: FeatureGates = FeatureGates()
    scoring: Scoring = "least-allocated"  # The strategy of kube-scheduler's NodeResourcesFit plugin.


DEFAULT_OPTIONS = Options()
