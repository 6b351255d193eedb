"""Copies of a pod."""

from msgspec.structs import replace

from allocator.analysis.what_if.editing import claim_specs, with_own_claims
from allocator.analysis.what_if.pods import unbound
from allocator.model.cluster import Cluster
from allocator.model.group_kinds import PodGroup
from allocator.model.pods import Pod, PodClaim
from allocator.model.report import Notice
from allocator.model.wording import listed
from allocator.readers.groups.kubernetes import group_key, with_group_claims


class Copies:
    """Each gets claims of its own, except for a named claim that several pods share, or one of the pod's group."""

    def __init__(self, cluster: Cluster, pod: Pod, share_claims: bool) -> None:
        group = cluster.of(PodGroup).get(group_key(pod) or "")
        self.shared = _shared_claims(cluster, pod, group, share_claims)
        own = {name: spec for name, spec in claim_specs(cluster, pod).items() if name not in self.shared}
        self._copied = [each.name for each in pod.spec.resource_claims if each.resource_claim_name and each.name in own]
        model, self.templates = with_own_claims(unbound(pod), own)
        self._model = with_group_claims(model, group) if group else model
        self._made: list[Pod] = []

    def __getitem__(self, number: int) -> Pod:
        model = self._model
        while len(self._made) <= number:
            name = f"{model.name}:{len(self._made)}"  # No real pod can have it.
            self._made.append(replace(model, metadata=replace(model.metadata, name=name)))
        return self._made[number]

    def notices(self) -> list[Notice]:
        notices = []
        if self.shared:
            message = f"The copies all share the named claim {listed(self.shared)}, as replicas would."
            notices.append(Notice("claim_shared", message))
        if self._copied:
            message = f"Each copy gets its own claim like {listed(self._copied)}, though the pod names an existing one."
            notices.append(Notice("claim_copied", message))
        return notices


def _shared_claims(cluster: Cluster, pod: Pod, group: PodGroup | None, share_named: bool) -> list[str]:
    """By the pod's names for them."""

    def is_shared(entry: PodClaim) -> bool:
        if group and entry in group.spec.resource_claims:
            return True
        if not entry.resource_claim_name:
            return False
        key = pod.claim_key(entry)
        users = (
            other for other in cluster.pods.values() if other.namespace == pod.namespace and key in other.claim_keys
        )
        return share_named or any(other.key != pod.key and not other.is_finished for other in users)

    return [entry.name for entry in pod.spec.resource_claims if is_shared(entry)]
