"""From a pod to what it asks of each vendor."""

from collections.abc import Iterator

from msgspec.structs import astuple

from allocator.model.errors import InputError
from allocator.model.pods import Container, Pod
from allocator.sharing.attempt import Ask, Need
from allocator.sharing.cards import MAX_AMOUNT
from allocator.sharing.causes import CardCause, RequestOverflows, RequestRefused
from allocator.sharing.policy import policy_of
from allocator.sharing.vendor import Vendor
from allocator.sharing.vendors import vendors_by_resource


def containers(pod: Pod) -> Iterator[tuple[Container, bool]]:
    """Each container, init containers first, and whether it is one."""
    yield from ((container, True) for container in pod.spec.init_containers)
    yield from ((container, False) for container in pod.spec.containers)


def vendors_of(container: Container) -> list[Vendor]:
    known = vendors_by_resource()
    return list(dict.fromkeys(known[name] for name in container.resources.effective_requests if name in known))


def need_of(pod: Pod, quota_namespace: str) -> Need | CardCause | None:
    asks, container_name = [], ""
    try:
        for container, init in containers(pod):
            container_name = container.name
            for vendor in vendors_of(container):
                amounts = vendor.read(container)
                if any(amount < 0 for amount in astuple(amounts) if amount):
                    raise InputError("an amount is negative")
                if amounts.memory and amounts.memory * vendor.memory_unit > MAX_AMOUNT:
                    return RequestOverflows(
                        request=container.name, resource=vendor.memory, wanted=amounts.memory, unit=vendor.memory_unit
                    )
                # Only the API server gives a uid, so a pod that has one is past admission.
                demand = vendor.demand(amounts if pod.metadata.uid else vendor.admit(amounts, pod))
                if demand.count:
                    asks.append(Ask(container.name, init, vendor, demand))
        container_name = ""
        annotations = frozenset(pod.metadata.annotations.items())
        return Need(tuple(asks), policy_of(annotations), quota_namespace) if asks else None
    except InputError as error:
        return RequestRefused(request=container_name, problem=str(error))
