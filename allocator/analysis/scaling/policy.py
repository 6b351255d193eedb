"""A scale-up policy: the node groups that may grow, and the limits on what all nodes add up to."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from allocator.analysis.device_types import DeviceType
from allocator.model.base import Value
from allocator.model.quantity import parse_quantity
from allocator.model.selectors import LabelSelector, Requirement
from allocator.readers.documents import convert
from allocator.scheduling import Options
from allocator.scheduling.rules import spelled

MOST_NODES_OF_A_GROUP = 1_000  # In one plan, as in Cluster Autoscaler.
MOST_GROUPS = 100
MOST_LIMITS = 200

Unit = Literal["cards", "instances", "cores", "bytes", "nodes"]
Selector = dict[str, Any]  # Labels and their values, or `matchLabels` and `matchExpressions`.
_UNITS: dict[str, Unit] = {"cores": "cores", "cpu": "cores", "memory": "bytes", "nodes": "nodes"}


class _StrictRequirement(Requirement, frozen=True, forbid_unknown_fields=True):
    pass


class _StrictSelector(LabelSelector, frozen=True, forbid_unknown_fields=True):
    match_expressions: tuple[_StrictRequirement, ...] = ()


def label_selector(plain: Selector) -> LabelSelector:
    if plain.keys() & {"matchLabels", "matchExpressions"}:
        return convert(plain, _StrictSelector)
    return LabelSelector(convert(plain, dict[str, str]))


def spelled_selector(plain: Selector) -> str:
    selector = label_selector(plain)
    labels = (Requirement(key, "In", (value,)) for key, value in selector.match_labels.items())
    return spelled([*labels, *selector.match_expressions])


class NodeGroup(Value, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str
    like: str = ""  # The node that new ones copy.
    manifests: tuple[dict[str, Any], ...] | str = ()  # Or else a Node, its slices and its DaemonSet pods.
    max: Annotated[int, Meta(ge=0)] | None = None  # Nodes added.
    labels: dict[str, str] = {}  # Set over the template's own.
    node_selector: Selector = {}  # Its existing nodes. By default those of the template's pool and instance type.
    priority: int = 0
    price: Annotated[float, Meta(ge=0, le=1e15)] | None = None  # Of one node.


class Limit(Value, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """On a `resource`, on a `gpu` type as Cluster Autoscaler names them, or on the devices that the rest describe."""

    name: str = ""
    resource: Literal["", "cores", "cpu", "memory", "nodes"] = ""
    gpu: str = ""
    type: str = ""
    driver: str = ""
    attribute: str = ""
    value: str | int | bool = ""
    device_class: str = ""
    cel: str = ""
    count: Literal["cards", "instances"] = "cards"
    node_selector: Selector = {}
    min: int | str | None = None
    max: int | str | None = None

    @property
    def device_type(self) -> DeviceType:
        return DeviceType(
            type=self.type,
            driver=self.driver,
            attribute=self.attribute,
            value=str(self.value).lower() if isinstance(self.value, bool) else str(self.value),
            device_class=self.device_class,
            cel=self.cel,
            count=self.count,
        )

    @property
    def unit(self) -> Unit:
        return _UNITS.get(self.resource, self.count)

    @property
    def least(self) -> int | None:
        return None if self.min is None else parse_quantity(str(self.min)).value

    @property
    def most(self) -> int | None:
        return None if self.max is None else parse_quantity(str(self.max)).value

    @property
    def subject(self) -> str:
        """What it counts, in a few words."""
        named = self.device_type
        attribute = f"{named.attribute}={named.value}" if named.value else named.attribute
        parts = (self.resource, self.gpu and f"GPU type {self.gpu}", named.type, named.driver, attribute)
        words = ", ".join(filter(None, (*parts, named.device_class and f"class {named.device_class}", named.cel)))
        return f"{words} where {spelled_selector(self.node_selector)}" if self.node_selector else words


class Policy(Value, frozen=True, kw_only=True, forbid_unknown_fields=True):
    node_groups: Annotated[tuple[NodeGroup, ...], Meta(max_length=MOST_GROUPS)] = ()
    limits: Annotated[tuple[Limit, ...], Meta(max_length=MOST_LIMITS)] = ()
    flags: tuple[str, ...] = ()  # Cluster Autoscaler's. Screening turns them into `limits` and `expander`.
    expander: str | tuple[str, ...] = "least-waste"  # A chain. Screening joins it with commas.
    simulations: Annotated[int, Meta(ge=0, le=10_000)] | None = None  # To trim the plan, and again to confirm causes.
    scale_down_moves: Annotated[int, Meta(ge=0, le=1_000_000)] | None = None  # Pods to try moving. By default, by size.

    @property
    def expanders(self) -> list[str]:
        chain = self.expander.split(",") if isinstance(self.expander, str) else self.expander
        return [name.strip() for name in chain]


class ScaleOptions(Options, frozen=True, kw_only=True):
    policy: Policy | None = None
