"""What the API server would refuse."""

import re
from collections.abc import Iterable, Iterator

from allocator.analysis.lint.api import claims
from allocator.analysis.lint.api.problems import LIMIT, Problem, metadata_problems, once_each, under
from allocator.analysis.lint.api.slices import OUTDATED, SliceChecker, taint_rule_problems
from allocator.analysis.lint.faults import Fault
from allocator.model.cluster import Cluster
from allocator.model.meta import KubernetesObject
from allocator.model.slices import DeviceTaintRule

_INDEX = re.compile(r"\[\d+\]")
_UP_TO_1_34 = re.compile(r"v?1\.([0-2]?\d|3[0-4])\b")


def faults(cluster: Cluster) -> Iterator[Fault]:
    slices, spec_problems = SliceChecker(), once_each(claims.spec_problems)
    may_be_old = _may_be_for_1_34(cluster)
    for item in cluster.slices.values():
        yield from _faults(item, under("spec", slices.problems(item.spec)), may_be_old)
    for device_class in cluster.classes.values():
        yield from _faults(device_class, under("spec", claims.class_problems(device_class.spec)))
    for claim in cluster.claims.values():
        yield from _faults(claim, (*under("spec", spec_problems(claim.spec)), *claims.status_problems(claim)))
    for template in cluster.templates.values():
        yield from _faults(template, under("spec.spec", spec_problems(template.spec.spec)))
    for rule in cluster.of(DeviceTaintRule).values():
        yield from _faults(rule, under("spec", taint_rule_problems(rule.spec)))


def _may_be_for_1_34(cluster: Cluster) -> bool:
    """By its kubelets or, where none gives a version, by a slice with both counters and devices."""
    versions = {node.status.node_info.kubelet_version for node in cluster.nodes.values()} - {""}
    mixed = [item for item in cluster.slices.values() if item.spec.devices and item.spec.shared_counters]
    if any(item.metadata.uid for item in mixed):  # A server has stored it.
        return True
    return all(map(_UP_TO_1_34.match, versions)) if versions else bool(mixed)


def _faults(item: KubernetesObject, problems: Iterable[Problem], may_be_old: bool = False) -> Iterator[Fault]:
    for code, field, rule, found in (*metadata_problems(item), *problems):
        message = f"{field} {found}, but {rule}." if found else f"{field}: {rule}."
        cause = _INDEX.sub("", field), rule
        if code == OUTDATED and may_be_old:
            yield Fault("warning", code, item, message, cause)
        else:
            yield Fault("error", LIMIT if code == OUTDATED else code, item, message, cause)
