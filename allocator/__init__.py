"""The engine of dra-web: values in, values out.

    report = allocator.simulate(allocator.load(["dump.yaml"]))

Each name is imported when it is first used, so that importing one part of the engine does not load the rest.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from allocator.analysis.capacity import CapacityOptions as CapacityOptions
    from allocator.analysis.capacity import capacity as capacity
    from allocator.analysis.fixes import simulate as simulate
    from allocator.analysis.scaling import ScaleOptions as ScaleOptions
    from allocator.analysis.scaling import plan_scale_up as plan_scale_up
    from allocator.analysis.scaling import read_policy as read_policy
    from allocator.analysis.what_if import WhatIf as WhatIf
    from allocator.analysis.what_if import apply_fix as apply_fix
    from allocator.analysis.what_if import apply_what_if as apply_what_if
    from allocator.model.base import to_json as to_json
    from allocator.model.cluster import Cluster as Cluster
    from allocator.model.errors import InputError as InputError
    from allocator.model.gates import FeatureGates as FeatureGates
    from allocator.model.report import PodResult as PodResult
    from allocator.model.report import Report as Report
    from allocator.readers import load as load
    from allocator.scheduling import Options as Options
    from allocator.scheduling import Scheduler as Scheduler

_HOMES = {
    "CapacityOptions": "analysis.capacity",
    "Cluster": "model.cluster",
    "FeatureGates": "model.gates",
    "InputError": "model.errors",
    "Options": "scheduling",
    "PodResult": "model.report",
    "Report": "model.report",
    "ScaleOptions": "analysis.scaling",
    "Scheduler": "scheduling",
    "WhatIf": "analysis.what_if",
    "apply_fix": "analysis.what_if",
    "apply_what_if": "analysis.what_if",
    "capacity": "analysis.capacity",
    "load": "readers",
    "plan_scale_up": "analysis.scaling",
    "read_policy": "analysis.scaling",
    "simulate": "analysis.fixes",
    "to_json": "model.base",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
