"""The columns that an object is looked up by. Kinds not named here need none."""

from typing import NamedTuple

from allocator.model import claims, nodes, pods, slices
from allocator.model.meta import KubernetesObject
from dra_web.inventory.models import Claim, Pod, Slice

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
        return Columns(
            item.spec.node_name, "", "", _BOUND if item.is_bound else _PENDING if item.is_pending else _FINISHED
        )
    if isinstance(item, claims.ResourceClaim):
        return _of_allocation(item.status.allocation) if item.status.allocation else Columns(state=_UNALLOCATED)
    if isinstance(item, slices.ResourceSlice):
        spec = item.spec
        reach = _LOCAL if spec.node_name else _PER_DEVICE if spec.per_device_node_selection else _SHARED
        return Columns(spec.node_name, spec.driver, spec.pool.name, reach)
    return Columns(item.name) if isinstance(item, nodes.Node) else Columns()


def _of_allocation(allocation: claims.Allocation) -> Columns:
    results = allocation.devices.results
    pools = {result.pool for result in results} or {""}
    pool = pools.pop() if len(pools) == 1 else Claim.MANY_POOLS
    return Columns(allocation.only_node, results[0].driver if results else "", pool, _ALLOCATED)
