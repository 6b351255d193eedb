"""Changes to try on a cluster."""

from allocator.analysis.what_if.applying import apply_fix, apply_what_if
from allocator.analysis.what_if.screening import manifest_objects, screened
from allocator.analysis.what_if.values import AddedNodes, Edit, KubeletChange, Release, WhatIf

__all__ = [
    "AddedNodes",
    "Edit",
    "KubeletChange",
    "Release",
    "WhatIf",
    "apply_fix",
    "apply_what_if",
    "manifest_objects",
    "screened",
]
