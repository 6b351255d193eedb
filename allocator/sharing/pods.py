"""What a pod asks of each vendor, and what it holds."""

from collections.abc import Iterator

from allocator.model.cards import MAX_AMOUNT, Share
from allocator.model.errors import InputError
from allocator.model.pods import Container, Pod
from allocator.readers.hami.pods import held_shares
from allocator.sharing.causes import RequestRefused
from allocator.sharing.fit import Demand, Request
from allocator.sharing.policy import policy_of
from allocator.sharing.vendor import Vendor, vendors

Need = tuple[Request, ...]


def asking_containers(pod: Pod) -> Iterator[tuple[Container, Vendor]]:
    """Each container that names a vendor's resources, init containers first, with that vendor."""
    for container in *pod.spec.init_containers, *pod.spec.containers:
        named = dict.fromkeys(map(vendors().get, container.resources.effective_requests))
        yield from ((container, vendor) for vendor in named if vendor)


def _demand(pod: Pod, container: Container, vendor: Vendor) -> Demand:
    stated = ({} if vendor.limits_only else container.resources.requests) | container.resources.limits
    amounts = {}
    for role, name in vendor.resources.items():
        if name in stated:
            amounts[role] = vendor.mebibytes(stated[name]) if role == "memory" else stated[name].value
            if not 0 <= amounts[role] <= MAX_AMOUNT:
                unit = f" (it counts in units of {vendor.memory_unit} MiB, not bytes)" if role == "memory" else ""
                raise InputError(f"{name}: {stated[name]} is out of range{unit}, so HAMi would drop the request")
    if not pod.metadata.uid:  # Only the API server gives one, so a pod that has it is past admission.
        vendor.admit(amounts, pod)
    return vendor.demand(amounts)


def need_of(pod: Pod, quota_namespace: str) -> Need | RequestRefused | None:
    requests = []
    for container, vendor in asking_containers(pod):
        try:
            policy = policy_of(frozenset(pod.metadata.annotations.items()), quota_namespace)
            demand = _demand(pod, container, vendor)
        except InputError as error:
            return RequestRefused(request=container.name, problem=str(error))
        if demand.count:
            requests.append(Request(container.name, container in pod.spec.init_containers, vendor, demand, policy))
    return tuple(requests) or None


def recorded_shares(pod: Pod) -> list[Share]:
    keys, asking = pod.metadata.annotations.keys() & vendors().keys(), list(asking_containers(pod))
    return held_shares(pod, {key: [each.name for each, vendor in asking if vendor.allocated == key] for key in keys})
