"""What the checks yield, and how many faults become few findings."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple, get_args

from allocator.model.findings import Finding, Severity
from allocator.model.meta import KubernetesObject

_MOST_LISTED_APART = 5


class Fault(NamedTuple):
    severity: Severity
    code: str
    subject: KubernetesObject
    message: str
    cause: Hashable = ""  # Faults of one code that agree in this are alike: one change would likely mend them all.


def as_findings(faults: Iterable[Fault]) -> list[Finding]:
    groups: dict[Hashable, dict[str, list[Fault]]] = {}
    for fault in faults:
        alike = groups.setdefault((fault.severity, fault.code, fault.subject.KIND, fault.cause), {})
        alike.setdefault(f"{fault.subject.KIND}/{fault.subject.key}", []).append(fault)
    findings = [finding for alike in groups.values() for finding in _folded(alike)]
    return sorted(findings, key=lambda each: (get_args(Severity).index(each.severity), each.code, each.object))


def _folded(alike: dict[str, list[Fault]]) -> Iterator[Finding]:
    """A finding for each object with these faults, or one for them all if there are many."""
    names = sorted(alike)
    also = names[1:] if len(names) > _MOST_LISTED_APART else []
    shown = names[:1] if also else names
    for name in shown:
        first = alike[name][0]
        message = first.message
        if repeats := len({fault.message for fault in alike[name]}) - 1:
            message += f" It has {repeats:,} more like this."
        if also:
            message += f" Likewise {len(also):,} other objects."
        yield Finding(first.severity, first.code, name, message, tuple(also))
