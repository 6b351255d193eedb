"""A change that would place a pod, with all that it takes to apply it."""

from typing import Annotated, Literal

from msgspec import Meta

from allocator.model.base import Value
from allocator.model.claims import ClaimSpec
from allocator.model.pods import Resources
from allocator.model.selectors import Toleration

FixKind = (
    Literal["count", "capacity", "constraint", "toleration", "selector", "class", "request", "node", "order"]
    | Literal["release", "priority"]  # For a pod that lacks room.
    | Literal["gang", "gates", "level"]  # For a group.
)


class PodEdit(Value, frozen=True, forbid_unknown_fields=True):
    """Changes to one pod and its claims. Whatever is left out stays as it is."""

    claims: dict[str, ClaimSpec] = {}  # By the name in the pod's `spec.resourceClaims`.
    resources: dict[str, Resources] = {}  # By container.
    tolerations: tuple[Toleration, ...] = ()  # Added to the pod's own.
    node_selector: dict[str, str] | None = None
    container_order: tuple[str, ...] = ()
    priority: int | None = None

    def then(self, later: "PodEdit") -> "PodEdit":
        return PodEdit(
            self.claims | later.claims,
            self.resources | later.resources,
            self.tolerations + later.tolerations,
            self.node_selector if later.node_selector is None else later.node_selector,
            later.container_order or self.container_order,
            self.priority if later.priority is None else later.priority,
        )


class GroupEdit(Value, frozen=True, forbid_unknown_fields=True):
    """Changes to what a pod group asks for, whichever API it was written in."""

    name: str
    minimum: Annotated[int, Meta(ge=1)] | None = None  # Of its members.
    level: str | None = None  # The node label within one value of which it must stay. If empty, it may go anywhere.
    lift_gates: bool = False  # Its members' scheduling gates.


class Fix(Value, frozen=True, kw_only=True):
    """An edit to the pod or its group, some pods to release, or both. The scheduler has placed the pod with it."""

    message: str
    kind: FixKind
    node: str = ""  # Where the pod would then go.
    edit: PodEdit | None = None
    members: tuple[str, ...] = ()  # For a group, the pods that all get the edit.
    group: GroupEdit | None = None
    release: tuple[str, ...] = ()  # Pods whose deletion is the whole fix.
    also_release: tuple[str, ...] = ()  # Pods that must be deleted as well as making the edit.
    fewest: bool = False  # Whether it was proved that no shorter list of the pods in its way is enough.
    rerun: bool = False  # Whether it holds if the pods are deleted before the run, and not only in the pod's turn.
    moves: dict[str, str] = {}  # The released pods that would fit again afterwards, and where.
    ahead: tuple[str, ...] = ()  # Pods earlier in the queue that take part of the room first, or share the claim.

    @property
    def leaving(self) -> tuple[str, ...]:
        """The pods that it deletes, with or without an edit."""
        return self.release or self.also_release

    @property
    def is_applicable(self) -> bool:
        return bool(self.edit or self.group or self.release)
