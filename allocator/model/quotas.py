"""Cluster Autoscaler's limits on what nodes may add up to."""

from allocator.model.base import Value
from allocator.model.meta import KubernetesObject
from allocator.model.nodes import Condition
from allocator.model.quantity import Quantity
from allocator.model.selectors import LabelSelector

_VALID = "cluster-autoscaler.kubernetes.io/valid"


class CapacityLimits(Value, frozen=True):
    resources: dict[str, Quantity] = {}  # By `cpu`, `memory`, `nodes` or a GPU type.


class CapacityQuotaSpec(Value, frozen=True):
    selector: LabelSelector = LabelSelector()
    limits: CapacityLimits = CapacityLimits()


class CapacityQuotaStatus(Value, frozen=True):
    conditions: tuple[Condition, ...] = ()


class CapacityQuota(KubernetesObject, frozen=True, kw_only=True):
    KIND = "CapacityQuota"
    API_VERSION = "autoscaling.x-k8s.io/v1beta1"

    spec: CapacityQuotaSpec = CapacityQuotaSpec()
    status: CapacityQuotaStatus = CapacityQuotaStatus()

    @property
    def is_enforced(self) -> bool:
        """A manifest that the autoscaler has yet to judge is taken at its word."""
        return all(condition.status == "True" for condition in self.status.conditions if condition.type == _VALID)
