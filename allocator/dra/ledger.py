"""Which claims are allocated, to what, and which pods use them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from allocator.dra.memo import indexed
from allocator.dra.pools import Pool, PoolKey
from allocator.model.claims import Allocation, DeviceResult, ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.pods import Pod

Holders = list[tuple[str, DeviceResult]]  # Claim keys, each with what it has of one device.
Results = dict[PoolKey, Sequence[DeviceResult]]


@dataclass(slots=True)
class Lease:
    """An allocated claim."""

    allocation: Allocation
    pods: list[str] = field(default_factory=list)
    outlives_pods: bool = False  # Something other than the bound pods keeps it allocated.


class Ledger:
    """It starts as the cluster's claims say, and looks up a claim's pods only when they are asked for."""

    def __init__(self, cluster: Cluster, bound: Mapping[str, Sequence[Pod]] | None = None) -> None:
        """`bound`, the pods on each node, saves reading all pods to find a claim's."""
        self._cluster = cluster
        self._bound = bound or {}
        self._leases: dict[str, Lease | None] = {}  # None for a claim that is not allocated.
        self._claims_of: dict[str, list[str]] = {}
        self._users_on: dict[str, dict[str, list[str]]] = {}
        # The lists in these two are shared with other runs and with shelves, so they are replaced, never changed.
        results, claims = indexed(cluster, _results_by_pool, cluster.claims)
        self._results = results.copy()
        self._claims_in = claims.copy()

    def results(self, pool: PoolKey) -> Sequence[DeviceResult]:
        """What is allocated from the pool. Later changes leave the returned list as it is."""
        return self._results.get(pool, ())

    def results_in(self, pools: Iterable[Pool]) -> Results:
        return {pool.key: self._results.get(pool.key, []) for pool in pools}

    def holders(self, pool: PoolKey) -> Mapping[str, Holders]:
        """The pool's results by device name, with their claims."""
        by_device: dict[str, Holders] = {}
        for claim, result in zip(self._claims_in.get(pool, ()), self.results(pool), strict=True):
            by_device.setdefault(result.device, []).append((claim, result))
        return by_device

    def lease(self, claim: str) -> Lease | None:
        if claim not in self._leases:
            self._leases[claim] = self._stored_lease(claim)
        return self._leases[claim]

    def pods_of(self, claim: str) -> Sequence[str]:
        lease = self.lease(claim)
        return lease.pods if lease else ()

    def is_abandoned(self, key: str) -> bool:
        """Whether the claim is reserved for pods, and none of them is bound."""
        claim = self._cluster.claims.get(key)
        consumers = claim.status.reserved_for if claim else ()
        return bool(consumers) and all(each.resource == "pods" for each in consumers) and not self.pods_of(key)

    def allocations(self, claims: Iterable[str]) -> dict[str, Allocation]:
        """Of those claims that are allocated."""
        return {key: lease.allocation for key in claims if (lease := self.lease(key))}

    def claims_of(self, pod: str) -> dict[str, Allocation]:
        return self.allocations(self._held_by(pod))

    def reserve(self, pod: str, claims: Mapping[str, Allocation]) -> set[PoolKey]:
        """Returns the pools whose use changed."""
        changed = set()
        held = self._held_by(pod)
        for key, allocation in claims.items():
            if (lease := self.lease(key)) is None:
                lease = self._leases[key] = Lease(allocation)
                changed |= self._add_results(key, allocation)
            if key not in held:
                held.append(key)
                lease.pods.append(pod)
        return changed

    def release(self, pod: str) -> set[PoolKey]:
        """A claim is deallocated with its last pod. Returns the pools whose use changed."""
        changed = set()
        for key in self._held_by(pod):
            lease = self.lease(key)
            assert lease is not None
            lease.pods.remove(pod)
            if not lease.pods and not lease.outlives_pods:
                self._leases[key] = None
                changed |= self._remove_results(key, lease.allocation)
        self._claims_of[pod] = []
        return changed

    def _add_results(self, claim: str, allocation: Allocation) -> set[PoolKey]:
        pools = _pools_of(allocation)
        for pool in pools:
            added = [result for result in allocation.devices.results if (result.driver, result.pool) == pool]
            self._results[pool] = [*self.results(pool), *added]
            self._claims_in[pool] = self._claims_in.get(pool, []) + [claim] * len(added)
        return pools

    def _remove_results(self, claim: str, allocation: Allocation) -> set[PoolKey]:
        pools = _pools_of(allocation)
        for pool in pools:
            claims, results = self._claims_in[pool], self._results[pool]
            start = claims.index(claim)
            end = start + claims.count(claim)
            self._claims_in[pool] = claims[:start] + claims[end:]
            self._results[pool] = results[:start] + results[end:]
        return pools

    def _held_by(self, key: str) -> list[str]:
        if key not in self._claims_of:
            pod = self._cluster.pods.get(key)
            named = dict.fromkeys(pod.claim_keys) if pod and pod.is_bound else ()
            self._claims_of[key] = [claim for claim in named if key in self.pods_of(claim)]
        return self._claims_of[key]

    def _stored_lease(self, key: str) -> Lease | None:
        claim = self._cluster.claims.get(key)
        if claim is None or (allocation := claim.status.allocation) is None:
            return None
        reserved_for = {f"{claim.namespace}/{consumer.name}" for consumer in claim.status.reserved_for}
        # Only pods on its node can use a claim that is tied to one, so all others are read only as a last resort.
        pods = self._users(allocation.only_node).get(key, [])
        if not pods or not reserved_for.issubset(pods):
            pods = self._users("").get(key, [])
        return Lease(allocation, list(pods), outlives_pods=not pods or not reserved_for.issubset(pods))

    def _users(self, node: str) -> dict[str, list[str]]:
        """By claim, the pods that name it and are bound to the node, or to any if `node` is empty."""
        if node not in self._users_on:
            users = self._users_on[node] = {}
            for pod in self._bound.get(node, ()) if node else self._cluster.pods.values():
                for claim in dict.fromkeys(pod.claim_keys) if pod.is_bound else ():
                    users.setdefault(claim, []).append(pod.key)
        return self._users_on[node]


def devices_in_use(results: Iterable[DeviceResult]) -> list[str]:
    """Their names. Admin access does not count."""
    return list({result.device: None for result in results if not result.admin_access})


def _results_by_pool(
    claims: Mapping[str, ResourceClaim],
) -> tuple[dict[PoolKey, list[DeviceResult]], dict[PoolKey, list[str]]]:
    """The results in each pool, and the claim of each. Those of one pool follow each other, so few need a look-up."""
    results_in: dict[PoolKey, list[DeviceResult]] = {}
    claims_in: dict[PoolKey, list[str]] = {}
    driver = name = None
    for key, claim in claims.items():
        if claim.status.allocation is None:
            continue
        for result in claim.status.allocation.devices.results:
            if result.pool != name or result.driver != driver:
                pool = driver, name = result.driver, result.pool
                if pool not in results_in:
                    results_in[pool], claims_in[pool] = [], []
                results, keys = results_in[pool], claims_in[pool]
            results.append(result)
            keys.append(key)
    return results_in, claims_in


def _pools_of(allocation: Allocation) -> set[PoolKey]:
    return {(result.driver, result.pool) for result in allocation.devices.results}
