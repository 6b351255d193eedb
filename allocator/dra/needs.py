"""What a pod still needs of DRA, given the claims that are allocated already."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from msgspec.structs import replace

from allocator.dra.extended import ExtendedRequest, extended_requests, extended_resource_classes
from allocator.dra.faults import ClaimUnusable
from allocator.dra.ledger import Ledger
from allocator.dra.wishes import ClaimWishes, WishBook
from allocator.model.causes import Cause
from allocator.model.claims import MAX_CONSUMERS, ClaimSpec, ResourceClaim, ResourceClaimTemplate
from allocator.model.cluster import Cluster
from allocator.model.group_kinds import PodGroup
from allocator.model.pods import Pod, PodClaim
from allocator.model.selectors import NodeSelector


class DeviceNeed(NamedTuple):
    names: tuple[str, ...]  # The pod's names for the claims to allocate.
    claims: tuple[ClaimWishes, ...]
    tied: tuple[tuple[str, NodeSelector], ...] = ()  # Allocated claims that only some nodes can use.
    extended: tuple[ExtendedRequest, ...] = ()


def claim_keys(pod: Pod) -> dict[str, str]:
    """By the pod's name for each. A claim yet to be made from a template gets a key that no real one can have."""
    return {entry.name: pod.claim_key(entry) or f"{pod.key}/{entry.name}" for entry in pod.spec.resource_claims}


class Needs:
    def __init__(
        self, cluster: Cluster, book: WishBook, ledger: Ledger, served_elsewhere: Callable[[Pod], Collection[str]]
    ) -> None:
        self.book = book
        self._cluster = cluster
        self._defined_claims: dict[str, ResourceClaim] = {}
        self._defined_templates: dict[str, ResourceClaimTemplate] = {}
        self._ledger = ledger
        self._groups = cluster.of(PodGroup)
        self._extended_classes = extended_resource_classes(cluster, book.gates)
        self._served_elsewhere = served_elsewhere

    def define(self, item: ResourceClaim | ResourceClaimTemplate) -> None:
        if isinstance(item, ResourceClaim):
            self._defined_claims[item.key] = item
        else:
            self._defined_templates[item.key] = item

    def of(self, pod: Pod) -> DeviceNeed | Cause | None:
        extended = extended_requests(pod, self._extended_classes)
        if extended:
            elsewhere = self._served_elsewhere(pod)
            extended = [request for request in extended if request.resource not in elsewhere]
        if not (extended or pod.spec.resource_claims):
            return None
        keys = claim_keys(pod)
        wishes: dict[str, ClaimWishes] = {}
        tied = []
        for entry in pod.spec.resource_claims:
            key = keys[entry.name]
            if fault := self._fault(pod, entry, key):
                return fault
            if lease := self._ledger.lease(key):
                if selector := lease.allocation.node_selector:
                    tied.append((entry.name, selector))
            elif all(keys[name] != key for name in wishes):
                spec = self._spec(pod, entry, key)
                read = spec if isinstance(spec, Cause) else self.book.read(spec)
                if isinstance(read, Cause):
                    return replace(read, claim=entry.name)
                wishes[entry.name] = read
        return DeviceNeed(tuple(wishes), tuple(wishes.values()), tuple(tied), tuple(extended))

    def _claim(self, key: str) -> ResourceClaim | None:
        return self._defined_claims.get(key) or self._cluster.claims.get(key)

    def _fault(self, pod: Pod, entry: PodClaim, key: str) -> Cause | None:
        if (claim := self._claim(key)) and claim.metadata.deletion_timestamp:
            return ClaimUnusable(subject=f"ResourceClaim {key}", problem="is being deleted")
        lease = self._ledger.lease(key)
        is_full = lease and len(lease.pods) >= MAX_CONSUMERS and pod.key not in lease.pods
        if is_full and not self._belongs_to_its_group(pod, entry):
            return ClaimUnusable(subject=f"ResourceClaim {key}", problem=f"has {MAX_CONSUMERS} pods, the most allowed")
        return None

    def _belongs_to_its_group(self, pod: Pod, entry: PodClaim) -> bool:
        """Such a claim is reserved once, for the group."""
        named = pod.spec.scheduling_group
        group = self._groups.get(f"{pod.namespace}/{named.pod_group_name}") if named else None
        return group is not None and entry in group.spec.resource_claims

    def _spec(self, pod: Pod, entry: PodClaim, key: str) -> ClaimSpec | Cause:
        if claim := self._claim(key):
            return claim.spec
        template_key = f"{pod.namespace}/{entry.resource_claim_template_name}"
        if template := self._defined_templates.get(template_key) or self._cluster.templates.get(template_key):
            return template.spec.spec
        subject = f"ResourceClaim {key}" if entry.resource_claim_name else f"ResourceClaimTemplate {template_key}"
        return ClaimUnusable(subject=subject, problem="does not exist, or is not in the input")
