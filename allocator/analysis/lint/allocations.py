"""Allocated claims that contradict each other, the slices or the pods."""

from collections.abc import Iterator, Sequence

from allocator.analysis.lint.faults import Fault
from allocator.dra.ledger import Holders, Ledger
from allocator.dra.pools import Pool, PoolKey
from allocator.dra.views import counter_views
from allocator.model.claims import Consumer, ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.findings import Severity
from allocator.model.quantity import Quantity
from allocator.model.slices import Device
from allocator.model.wording import listed


def faults(cluster: Cluster, pools: Sequence[Pool]) -> Iterator[Fault]:
    ledger, published = Ledger(cluster), {pool.key: pool for pool in pools}
    results = (result for lease in ledger.leases.values() for result in lease.allocation.devices.results)
    for key in dict.fromkeys((result.driver, result.pool) for result in results):
        yield from _pool_faults(cluster, ledger, key, published.get(key))
    for name, lease in ledger.leases.items():
        yield from _abandoned(cluster, cluster.claims[name], is_used=bool(lease.pods))


def _pool_faults(cluster: Cluster, ledger: Ledger, key: PoolKey, pool: Pool | None) -> Iterator[Fault]:
    devices = {device.name: device for _, listing in pool.parts for device in listing.devices} if pool else {}
    for name, holders in ledger.holders(key).items():
        label, device = "/".join((*key, name)), devices.get(name)
        if device is None and cluster.slices and not (pool and pool.status == "incomplete"):
            for claim, _ in holders:
                message = f"It holds device {label}, which no current slice publishes."
                yield Fault("warning", "device_not_published", cluster.claims[claim], message, key[0])
        if users := [(claim, result) for claim, result in holders if not result.admin_access]:
            yield from _contested(cluster, label, device, users)
    if pool and pool.status == "complete":
        yield from _overdrawn_counters(pool, ledger)


def _contested(cluster: Cluster, label: str, device: Device | None, users: Holders) -> Iterator[Fault]:
    last, driver = cluster.claims[users[-1][0]], users[0][1].driver
    is_shared = all(result.share_id for _, result in users) and (device is None or device.allow_multiple_allocations)
    if len(users) > 1 and not is_shared:
        message = f"Device {label} is held {len(users)} times, by {_claims(users)}, and is not shared."
        yield Fault("error", "device_held_twice", last, message, driver)
    elif is_shared and device:
        for name, capacity in device.capacity.items():
            used = sum(result.consumed_capacity[name].nanos for _, result in users if name in result.consumed_capacity)
            if used > capacity.value.nanos:
                amount = Quantity(used, capacity.value.binary)
                message = f"Device {label} has {capacity.value} {name}, but {amount} is taken by {_claims(users)}."
                yield Fault("error", "capacity_overdrawn", last, message, (driver, name))


def _claims(users: Holders) -> str:
    return listed(list(dict.fromkeys(claim for claim, _ in users)))


def _overdrawn_counters(pool: Pool, ledger: Ledger) -> Iterator[Fault]:
    for name, counters in counter_views(pool, ledger).items():
        if not (over := [(counter, view) for counter, view in counters.items() if view.drawn > view.published]):
            continue
        source = next(item for item, _ in pool.parts if any(each.name == name for each in item.spec.shared_counters))
        amounts = listed([f"{view.drawn} of {view.published} {counter}" for counter, view in over])
        users = [
            holder
            for _, listing in pool.parts
            for device in listing.devices
            if any(draw.counter_set == name for draw in device.consumes_counters)
            for holder in ledger.holders(pool.key).get(device.name, ())
            if not holder[1].admin_access
        ]
        message = (
            f"Counter set {name} of pool {pool} is overdrawn by {_claims(users)}: {amounts}. "
            "No device of the pool that draws on counters can be allocated."
        )
        yield Fault("error", "counters_overdrawn", source, message, pool.key[0])


def _abandoned(cluster: Cluster, claim: ResourceClaim, *, is_used: bool) -> Iterator[Fault]:
    severity: Severity = "warning" if cluster.pods else "info"
    if not (claim.status.reserved_for or is_used):
        yield Fault("info", "claim_unused", claim, "It holds its devices, but is reserved for no pod.")
    for consumer in claim.status.reserved_for:
        if consumer.resource == "pods" and (fate := _fate(cluster, claim, consumer)):
            message = f"It holds devices for pod {claim.namespace}/{consumer.name}, which {fate}."
            yield Fault(severity, "pod_gone", claim, message, fate)


def _fate(cluster: Cluster, claim: ResourceClaim, consumer: Consumer) -> str:
    pod = cluster.pods.get(f"{claim.namespace}/{consumer.name}")
    if pod is None:
        return "is gone" if cluster.pods else "may be gone: the input has no pods"
    if consumer.uid and pod.metadata.uid and consumer.uid != pod.metadata.uid:
        return "is gone: the pod of that name has another UID"
    return "has finished" if pod.is_finished else ""
