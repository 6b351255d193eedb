"""Which claims are allocated, to what, and which pods use them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from allocator.dra.pools import PoolKey
from allocator.model.claims import Allocation, DeviceResult
from allocator.model.cluster import Cluster

Holders = list[tuple[str, DeviceResult]]  # Claim keys, each with what it has of one device.


@dataclass(slots=True)
class Lease:
    allocation: Allocation
    pods: list[str] = field(default_factory=list)
    outlives_pods: bool = False  # Something other than the bound pods keeps it allocated.


class Ledger:
    def __init__(self, cluster: Cluster) -> None:
        self.leases: dict[str, Lease] = {}
        self._pools: dict[PoolKey, dict[str, Holders]] = {}
        self._claims_of: dict[str, list[str]] = {}
        for key, claim in cluster.claims.items():
            if claim.status.allocation is not None:
                self._open(key, claim.status.allocation)
        for pod_key, pod in cluster.pods.items():
            for key in pod.claim_keys if pod.is_bound else ():
                if key in self.leases:
                    self._join(key, pod_key)
        for key, lease in self.leases.items():
            claim = cluster.claims[key]
            users = {f"{claim.namespace}/{user.name}" for user in claim.status.reserved_for}
            lease.outlives_pods = not lease.pods or not users.issubset(lease.pods)

    def holders(self, pool: PoolKey) -> Mapping[str, Holders]:
        """By device name."""
        return self._pools.get(pool, {})

    def devices_in_use(self, pool: PoolKey) -> list[str]:
        """Admin access does not count."""
        return [name for name, held in self.holders(pool).items() if not all(result.admin_access for _, result in held)]

    def claims_of(self, pod: str) -> dict[str, Allocation]:
        return {key: self.leases[key].allocation for key in self._claims_of.get(pod, ())}

    def reserve(self, pod: str, claims: Mapping[str, Allocation]) -> set[PoolKey]:
        """Returns the pools whose use changed."""
        changed = set()
        for key, allocation in claims.items():
            if key not in self.leases:
                self._open(key, allocation)
                changed |= _pools_of(allocation)
            self._join(key, pod)
        return changed

    def release(self, pod: str) -> set[PoolKey]:
        """A claim is deallocated with its last pod. Returns the pools whose use changed."""
        changed = set()
        for key in self._claims_of.pop(pod, ()):
            lease = self.leases[key]
            lease.pods.remove(pod)
            if not lease.pods and not lease.outlives_pods:
                self._close(key)
                changed |= _pools_of(lease.allocation)
        return changed

    def _join(self, key: str, pod: str) -> None:
        claims = self._claims_of.setdefault(pod, [])
        if key not in claims:
            claims.append(key)
            self.leases[key].pods.append(pod)

    def _open(self, key: str, allocation: Allocation) -> None:
        self.leases[key] = Lease(allocation)
        for result in allocation.devices.results:
            self._pools.setdefault((result.driver, result.pool), {}).setdefault(result.device, []).append((key, result))

    def _close(self, key: str) -> None:
        for result in self.leases.pop(key).allocation.devices.results:
            devices = self._pools[result.driver, result.pool]
            devices[result.device].remove((key, result))
            if not devices[result.device]:
                del devices[result.device]


def _pools_of(allocation: Allocation) -> set[PoolKey]:
    return {(result.driver, result.pool) for result in allocation.devices.results}
