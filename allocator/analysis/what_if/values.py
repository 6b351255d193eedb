"""A what-if: all the ways in which a run's cluster differs from the one given."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import Annotated, Any

from msgspec import Meta, structs

from allocator.analysis.what_if.names import pod_key
from allocator.model.base import Value
from allocator.model.fixes import Fix, GroupEdit, PodEdit
from allocator.model.levels import noun_of
from allocator.model.wording import counted, listed

MOST_ADDED_NODES = 5_000


class AddedNodes(Value, frozen=True, forbid_unknown_fields=True):
    """Empty copies of a node, with its slices and its topology."""

    like: str
    count: Annotated[int, Meta(ge=1, le=MOST_ADDED_NODES)] = 1
    name: str = ""  # They are called NAME-new-1 and so on. By default, after the node.
    labels: dict[str, str] = {}  # Set over the node's own.


class KubeletChange(Value, frozen=True, forbid_unknown_fields=True):
    settings: dict[str, Any]  # Fields of a KubeletConfiguration. Each replaces the node's own.
    nodes: tuple[str, ...] = ()  # If empty, every node whose CPUs are known.


class Edit(Value, frozen=True, forbid_unknown_fields=True):
    pod: str
    edit: PodEdit
    note: str = ""


class Release(Value, frozen=True, forbid_unknown_fields=True):
    """Pods that go when `pod` is tried, so that the pods before it are placed as they were."""

    pod: str
    release: tuple[str, ...]


class WhatIf(Value, frozen=True, forbid_unknown_fields=True):
    """The fields are applied in this order."""

    manifests: str = ""  # YAML or JSON. Screening turns it into `objects`.
    objects: tuple[dict[str, Any], ...] = ()  # Added, or put in the place of their namesakes.
    add_nodes: tuple[AddedNodes, ...] = ()
    remove_pods: tuple[str, ...] = ()
    evict_pods: tuple[str, ...] = ()  # They become pending again.
    drain_nodes: tuple[str, ...] = ()
    kubelet: tuple[KubeletChange, ...] = ()
    edits: tuple[Edit, ...] = ()
    releases: tuple[Release, ...] = ()
    groups: tuple[GroupEdit, ...] = ()

    @classmethod
    def of_fix(cls, pod: str, fix: Fix) -> "WhatIf":
        if fix.group:
            return cls(groups=(fix.group,))
        if fix.edit:
            edits = tuple(Edit(each, fix.edit, fix.message) for each in fix.members or (pod,))
            return cls(remove_pods=fix.leaving, edits=edits)
        return cls(remove_pods=fix.release) if fix.rerun else cls(releases=(Release(pod, fix.release),))

    def __bool__(self) -> bool:
        return any(structs.astuple(self))

    def __add__(self, later: "WhatIf") -> "WhatIf":
        """For two that are screened."""
        return WhatIf(*(own + more for own, more in zip(structs.astuple(self), structs.astuple(later), strict=True)))

    @property
    def named_nodes(self) -> list[str]:
        configured = (node for change in self.kubelet for node in change.nodes)
        return [*(added.like for added in self.add_nodes), *self.drain_nodes, *configured]

    @property
    def leaving(self) -> list[str]:
        """The keys of the pods that it takes off their nodes by name."""
        released = (name for each in self.releases for name in each.release)
        return [pod_key(name) for name in (*self.remove_pods, *self.evict_pods, *released)]

    def sentences(self) -> Iterator[str]:
        if self.objects:
            names = [f"{item['kind']} {item['metadata']['name']}" for item in self.objects]
            yield f"Add or replace {listed(names)}."
        yield from (f"Add {counted(added.count, 'node')} like {added.like}." for added in self.add_nodes)
        if self.remove_pods:
            yield f"Remove {listed(self.remove_pods)}."
        if self.evict_pods:
            yield f"Evict {listed(self.evict_pods)}."
        if self.drain_nodes:
            yield f"Drain {listed(self.drain_nodes)}."
        for change in self.kubelet:
            settings = [f"{name} to {_spelled(value)}" for name, value in change.settings.items()]
            yield f"Set kubelet's {listed(settings)} on {listed(change.nodes) or 'every node'}."
        for note, edits in groupby(self.edits, key=attrgetter("note")):
            yield f"Edit {listed([each.pod for each in edits])}{f': {note}' if note else '.'}"
        yield from (f"Release {listed(each.release)} when {each.pod} is tried." for each in self.releases)
        for group in self.groups:
            if group.minimum is not None:
                yield f"Set the minimum of {group.name} to {group.minimum:,}."
            if group.level is not None:
                yield f"Let {group.name} run {f'in one {noun_of(group.level)}' if group.level else 'on any nodes'}."
            if group.lift_gates:
                yield f"Lift the scheduling gates of {group.name}."


def _spelled(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={entry}" for name, entry in value.items()) or "nothing"
    return str(value)
