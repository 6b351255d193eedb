"""The kinds that are read. To add one, declare its model and give it a row."""

import unicodedata
from collections.abc import Callable, Mapping
from typing import NamedTuple

from allocator.model import group_kinds
from allocator.model.claims import DeviceClass, ResourceClaim, ResourceClaimTemplate
from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject
from allocator.model.names import near_miss
from allocator.model.nodes import Namespace, Node, PriorityClass, ResourceQuota
from allocator.model.pods import Pod
from allocator.model.quotas import CapacityQuota
from allocator.model.slices import DeviceTaintRule, ResourceSlice
from allocator.model.workloads import Deployment, Job, ReplicaSet, StatefulSet
from allocator.readers.kubernetes.versions import Plain, unwrap_devices, wrap_requests, wrap_template_requests

Upgrade = Callable[[Plain], None]


class Kind(NamedTuple):
    model: type[KubernetesObject]
    versions: Mapping[str, Upgrade | None] = {"v1": None}  # Each with what rewrites it as the model's version.

    def upgrade_for(self, api_version: str) -> Upgrade | None:
        version = api_version.rpartition("/")[2]
        if version in self.versions:
            return self.versions[version]
        removed = _REMOVED.get(api_version)
        reason = f"was removed in Kubernetes {removed}" if removed else "is not a known version of this kind"
        raise InputError(f"{api_version[:80]} {reason}; use {self.model.API_VERSION}", field="apiVersion")


_DRA: dict[str, Upgrade | None] = {"v1": None, "v1beta2": None, "v1beta1": None}
_GROUPS = dict.fromkeys(("v1beta1", "v1alpha3", "v1alpha2"))  # They differ only in fields that are not read.
_KUEUE = dict.fromkeys(("v1beta2", "v1beta1", "v1alpha1"))
_TABLE = (
    Kind(Node),
    Kind(Namespace),
    Kind(Pod),
    Kind(PriorityClass),
    Kind(ResourceQuota),
    Kind(CapacityQuota, {"v1beta1": None, "v1alpha1": None}),
    Kind(Deployment),
    Kind(ReplicaSet),
    Kind(StatefulSet),
    Kind(Job),
    Kind(DeviceClass, _DRA),
    Kind(ResourceSlice, _DRA | {"v1beta1": unwrap_devices}),
    Kind(ResourceClaim, _DRA | {"v1beta1": wrap_requests}),
    Kind(ResourceClaimTemplate, _DRA | {"v1beta1": wrap_template_requests}),
    Kind(DeviceTaintRule, {"v1": None, "v1beta2": None, "v1alpha3": None}),
    Kind(group_kinds.GroupWorkload, _GROUPS | {"v1alpha1": None}),
    Kind(group_kinds.PodGroup, _GROUPS),
    Kind(group_kinds.CompositePodGroup, _GROUPS),
    Kind(group_kinds.CoschedulingGroup, {"v1alpha1": None}),
    Kind(group_kinds.VolcanoGroup, {"v1beta1": None}),
    Kind(group_kinds.HyperNode, {"v1alpha1": None}),
    Kind(group_kinds.KueueTopology, _KUEUE),
    Kind(group_kinds.ResourceFlavor, _KUEUE),
    Kind(group_kinds.ClusterQueue, _KUEUE),
    Kind(group_kinds.LocalQueue, _KUEUE),
)
_SLIP = 0.9  # How alike a name must be to a known one to be taken for a slip.
_REMOVED = {
    "resource.k8s.io/v1alpha1": "1.27",
    "resource.k8s.io/v1alpha2": "1.31",
    "resource.k8s.io/v1alpha3": "1.34",
    "apps/v1beta1": "1.16",
    "apps/v1beta2": "1.16",
    "extensions/v1beta1": "1.16",
    "scheduling.k8s.io/v1beta1": "1.22",
}


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]


KINDS = {kind.model.KIND: kind.model for kind in _TABLE}
_BY_LOWER_CASE = {name.lower(): model for name, model in KINDS.items()}
_BY_GROUP_AND_NAME = {(group_of(kind.model.API_VERSION), kind.model.KIND.partition(".")[0]): kind for kind in _TABLE}
_BY_GROUP_AND_NAME |= {("extensions", model.KIND): Kind(model, {}) for model in (Deployment, ReplicaSet)}
_SPELLINGS = {("", "list"): "List"} | {
    (group, f"{name}{typed}".lower()): name + meant
    for group, name in _BY_GROUP_AND_NAME
    for typed, meant in (("", ""), ("s", ""), ("es", ""), ("List", "List"))
}


def find_kind(api_version: str, name: str) -> Kind | None:
    """None for a kind that is skipped. Other projects reuse names such as Job and Node in their own groups."""
    group = group_of(api_version)
    kind = _BY_GROUP_AND_NAME.get((group, name))
    if kind is not None:
        return kind
    folded = unicodedata.normalize("NFKC", name[:100]).lower().strip(" .")
    if (right := _SPELLINGS.get((group, folded))) == name:  # A list, which gets here only if it has no items.
        raise InputError("this field is required", field="items")
    if right:
        raise InputError(f"expected {right}", field="kind")
    meant = _BY_LOWER_CASE.get(folded)
    # A custom resource's group always has a dot, so without one a name that we know is a slip.
    if meant and ("." not in group or near_miss(group, [group_of(meant.API_VERSION)], likeness=_SLIP)):
        raise InputError(f"expected {meant.API_VERSION}", field="apiVersion")
    if group == group_of(ResourceClaim.API_VERSION) and (close := near_miss(name, KINDS, likeness=_SLIP)):
        raise InputError(f"expected {close}", field="kind")
    return None
