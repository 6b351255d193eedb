"""What lint reports."""

from typing import Literal

from allocator.model.base import Value

Severity = Literal["error", "warning", "info"]


class Finding(Value, frozen=True):
    severity: Severity
    code: str
    object: str  # `Kind/name` or `Kind/namespace/name`.
    message: str
    also: tuple[str, ...] = ()  # Where many objects have the same fault, the others.
