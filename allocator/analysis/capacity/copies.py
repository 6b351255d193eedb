"""Copies of a pod."""

from msgspec.structs import replace

from allocator.analysis.what_if.pods import claim_specs, unbound, with_own_claims
from allocator.model.cluster import Cluster
from allocator.model.group_kinds import PodGroup
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.wording import listed
from allocator.readers.groups.kubernetes import group_key, with_group_claims


class Copies:
    """Each gets claims of its own, except for a named claim that several pods share, or one of the pod's group."""

    def __init__(self, cluster: Cluster, pod: Pod, share_claims: bool) -> None:
        named = {entry.name: pod.claim_key(entry) for entry in pod.spec.resource_claims if entry.resource_claim_name}
        others = (other for other in cluster.pods.values() if other.key != pod.key and not other.is_finished)
        in_use = {key for other in others for key in other.claim_keys} if named else set()
        self.shared = [name for name, key in named.items() if share_claims or key in in_use]
        group = cluster.of(PodGroup).get(group_key(pod) or "")
        of_group = [entry.name for entry in pod.spec.resource_claims if group and entry in group.spec.resource_claims]
        self.shared += [name for name in of_group if name not in self.shared]
        own = {name: spec for name, spec in claim_specs(cluster, pod).items() if name not in self.shared}
        self._copied = [name for name in named if name in own]
        self._model, self.templates = with_own_claims(unbound(pod), own)
        self._model = with_group_claims(self._model, group) if group else self._model
        self._made: list[Pod] = []

    def __getitem__(self, number: int) -> Pod:
        model = self._model
        while len(self._made) <= number:
            name = f"{model.name}:{len(self._made)}"  # No real pod can have it.
            self._made.append(replace(model, metadata=replace(model.metadata, name=name)))
        return self._made[number]

    def notices(self) -> list[Notice]:
        shared = f"The copies all share the named claim {listed(self.shared)}, as replicas would."
        copied = f"Each copy gets its own claim like {listed(self._copied)}, though the pod names an existing one."
        found = ((self.shared, Notice("claim_shared", shared)), (self._copied, Notice("claim_copied", copied)))
        return [notice for names, notice in found if names]
