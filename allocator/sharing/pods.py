"""What a pod asks of each vendor, and what its annotations say that it holds."""

from collections.abc import Iterator

from msgspec import Struct, field

from allocator.model.errors import InputError
from allocator.model.pods import Container, Pod
from allocator.sharing.cards import MAX_AMOUNT, Share, allocated_shares, decode, items_in
from allocator.sharing.causes import RequestRefused
from allocator.sharing.fit import Ask, Demand
from allocator.sharing.inventory import MigInstance
from allocator.sharing.policy import policy_of
from allocator.sharing.vendor import Vendor, vendors

Need = tuple[Ask, ...]


class _MigAllocation(Struct):
    card: str = field(name="gpuUUID")
    profile: str
    placement: MigInstance


def askers(pod: Pod) -> Iterator[tuple[Container, bool, Vendor]]:
    """Each container that names a vendor's resources, whether it is an init container, and that vendor."""
    for init, containers in (True, pod.spec.init_containers), (False, pod.spec.containers):
        for container in containers:
            named = dict.fromkeys(map(vendors().get, container.resources.effective_requests))
            yield from ((container, init, vendor) for vendor in named if vendor)


def _demand(pod: Pod, container: Container, vendor: Vendor) -> Demand:
    amounts = ({} if vendor.limits_only else container.resources.requests) | container.resources.limits
    given = {}
    for role, name in vendor.resources.items():
        if name in amounts:
            given[role] = vendor.mebibytes(amounts[name]) if role == "memory" else amounts[name].value
            if not 0 <= given[role] <= MAX_AMOUNT:
                unit = f" (it counts in units of {vendor.memory_unit} MiB, not bytes)" * (role == "memory")
                raise InputError(f"{name}: {amounts[name]} is out of range{unit}, so HAMi would drop the request")
    if not pod.metadata.uid:  # Only the API server gives one, so a pod that has it is past admission.
        vendor.admit(given, pod)
    return vendor.demand(given)


def need_of(pod: Pod, quota_namespace: str) -> Need | RequestRefused | None:
    asks = []
    for container, init, vendor in askers(pod):
        try:
            policy = policy_of(frozenset(pod.metadata.annotations.items()), quota_namespace)
            asks.append(Ask(container.name, init, vendor, _demand(pod, container, vendor), policy))
        except InputError as error:
            return RequestRefused(request=container.name, problem=str(error))
    return tuple(ask for ask in asks if ask.demand.count) or None


def recorded_shares(pod: Pod) -> list[Share]:
    annotations, shares = pod.metadata.annotations, list[Share]()
    for key in sorted(annotations.keys() & vendors().keys()):
        # HAMi leaves out some empty entries, so they go to the containers that ask for cards, not by position.
        entries = items_in(annotations[key], ";")
        owners = [(container.name, init) for container, init, vendor in askers(pod) if vendor.allocated == key]
        for place, entry in enumerate(entries):
            shares += allocated_shares(entry, key, *(owners[place] if len(owners) == len(entries) else ("", False)))
    for mig in decode(annotations, "hami.io/vgpu-mig-allocations", list[_MigAllocation], []):
        if share := next((share for share in shares if share.card == mig.card and not share.instances), None):
            share.instances = (MigInstance(mig.profile, mig.placement.start, mig.placement.size),)
    ends = [status.state.terminated for status in pod.status.init_container_statuses]
    init_done = bool(ends) and all(end and end.exit_code == 0 for end in ends)
    return [share for share in shares if not (share.init and init_done)]
