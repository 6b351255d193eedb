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
    ledger = Ledger(cluster)
    published = {pool.key: pool for pool in pools}
    in_use: dict[PoolKey, None] = {}
    for claim in cluster.claims.values():
        if claim.status.allocation:
            in_use |= {(result.driver, result.pool): None for result in claim.status.allocation.devices.results}
            yield from _abandoned(cluster, claim, ledger)
    for key in in_use:
        pool = published.get(key)
        yield from _device_faults(cluster, ledger, key, pool)
        if pool and pool.status == "complete" and pool.counter_sets:
            yield from _overdrawn_counters(pool, ledger)


def _device_faults(cluster: Cluster, ledger: Ledger, key: PoolKey, pool: Pool | None) -> Iterator[Fault]:
    driver = key[0]
    devices = {device.name: device for _, listing in pool.parts for device in listing.devices} if pool else {}
    could_be_missing = not cluster.slices or (pool is not None and pool.status == "incomplete")
    for name, holders in ledger.holders(key).items():
        device = devices.get(name)
        if device and len(holders) == 1 and not device.allow_multiple_allocations:
            continue
        label = "/".join((*key, name))
        if device is None and not could_be_missing:
            message = f"It holds device {label}, which no current slice publishes."
            for claim, _ in holders:
                yield Fault("warning", "device_not_published", cluster.claims[claim], message, driver)
        if users := _without_admin_access(holders):
            yield from _contested(cluster, label, device, users)


def _without_admin_access(holders: Holders) -> Holders:
    return [(claim, result) for claim, result in holders if not result.admin_access]


def _contested(cluster: Cluster, label: str, device: Device | None, users: Holders) -> Iterator[Fault]:
    """The fault is given to the last of the claims."""
    last_key, last_result = users[-1]
    last, driver = cluster.claims[last_key], last_result.driver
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
        excesses = [
            f"{view.drawn} of {view.published} {counter}"
            for counter, view in counters.items()
            if view.drawn > view.published
        ]
        if not excesses:
            continue
        source = next(item for item, _ in pool.parts if any(each.name == name for each in item.spec.shared_counters))
        message = (
            f"Counter set {name} of pool {pool} is overdrawn by {_claims(_drawing_on(name, pool, ledger))}: "
            f"{listed(excesses)}. No device of the pool that draws on counters can be allocated."
        )
        yield Fault("error", "counters_overdrawn", source, message, source.spec.driver)


def _drawing_on(counter_set: str, pool: Pool, ledger: Ledger) -> Holders:
    holders = ledger.holders(pool.key)
    users: Holders = []
    for _, listing in pool.parts:
        for device in listing.devices:
            if any(draw.counter_set == counter_set for draw in device.consumes_counters):
                users += _without_admin_access(holders.get(device.name, []))
    return users


def _abandoned(cluster: Cluster, claim: ResourceClaim, ledger: Ledger) -> Iterator[Fault]:
    if not (claim.status.reserved_for or ledger.pods_of(claim.key)):
        yield Fault("info", "claim_unused", claim, "It holds its devices, but is reserved for no pod.")
    for consumer in claim.status.reserved_for:
        if consumer.resource == "pods" and (fate := _fate(cluster, claim, consumer)):
            severity: Severity = "warning" if cluster.pods else "info"
            message = f"It holds devices for pod {claim.namespace}/{consumer.name}, which {fate}."
            yield Fault(severity, "pod_gone", claim, message, fate)


def _fate(cluster: Cluster, claim: ResourceClaim, consumer: Consumer) -> str:
    """What became of a pod that the claim is reserved for. Empty if it is still there."""
    pod = cluster.pods.get(f"{claim.namespace}/{consumer.name}")
    if pod is None:
        return "is gone" if cluster.pods else "may be gone: the input has no pods"
    if consumer.uid and pod.metadata.uid and consumer.uid != pod.metadata.uid:
        return "is gone: the pod of that name has another UID"
    return "has finished" if pod.is_finished else ""
