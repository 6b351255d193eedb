"""The columns that an object is looked up by. Kinds not named here need none."""

from typing import NamedTuple, get_args

from allocator.model import claims, nodes, pods, slices
from allocator.model.meta import KubernetesObject
from allocator.model.workloads import Deployment, ReplicaSet, Workload
from allocator.readers.kubernetes.replicas import controller_of
from dra_web.inventory.models import Claim, Pod, Slice

WORKLOAD_KINDS = {kind.KIND for kind in get_args(Workload)}
POD_SOURCES = {Pod.KIND, *WORKLOAD_KINDS}

_LONGEST_FAMILY = 600  # Kubernetes does not limit an owner's name, but an index does.
# Plain strings, since drivers adapt an enumeration's members slowly.
_LOCAL, _SHARED, _PER_DEVICE = Slice.State.values
_UNALLOCATED, _ALLOCATED = Claim.State.values
_PENDING, _BOUND, _FINISHED = Pod.State.values


class Columns(NamedTuple):
    node: str = ""
    driver: str = ""
    pool: str = ""
    state: str = ""


def columns_of(item: KubernetesObject) -> Columns:
    if isinstance(item, pods.Pod):
        return Columns(item.spec.node_name, "", "", _pod_state(item))
    if isinstance(item, claims.ResourceClaim):
        return _of_allocation(item.status.allocation) if item.status.allocation else Columns(state=_UNALLOCATED)
    if isinstance(item, slices.ResourceSlice):
        return Columns(item.spec.node_name, item.spec.driver, item.spec.pool.name, _slice_state(item.spec))
    return Columns(item.name) if isinstance(item, nodes.Node) else Columns()


def _pod_state(pod: pods.Pod) -> str:
    if pod.is_bound:
        return _BOUND
    return _PENDING if pod.is_pending else _FINISHED


def _slice_state(spec: slices.SliceSpec) -> str:
    if spec.node_name:
        return _LOCAL
    return _PER_DEVICE if spec.per_device_node_selection else _SHARED


def _of_allocation(allocation: claims.Allocation) -> Columns:
    results = allocation.devices.results
    pools = {result.pool for result in results} or {""}
    pool = pools.pop() if len(pools) == 1 else Claim.MANY_POOLS
    return Columns(allocation.only_node, results[0].driver if results else "", pool, _ALLOCATED)


def stem(key: str) -> str:
    """The key without its last dash and what follows: a ReplicaSet is called NAME-HASH, a derived pod NAME-NUMBER."""
    namespace, _, name = key.partition("/")
    return f"{namespace}/{name.rpartition('-')[0] or name}"


def family_of(item: KubernetesObject) -> str | None:
    """The key of the topmost workload, which it shares with its ReplicaSets and all their pods."""
    head = _head(item) if item.KIND in POD_SOURCES else None
    return head and head[:_LONGEST_FAMILY]


def _head(item: KubernetesObject) -> str | None:
    owner_kind, owner_key = controller_of(item) or ("", "")
    if isinstance(item, ReplicaSet):
        return owner_key if owner_kind == Deployment.KIND else stem(item.key)
    if not isinstance(item, pods.Pod):
        return item.key
    if owner_kind == ReplicaSet.KIND:
        return stem(owner_key)
    return owner_key if owner_kind in WORKLOAD_KINDS else None
