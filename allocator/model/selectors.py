"""Label selectors, node selectors, taints and tolerations."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal

from allocator.model.base import Value

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")


def _is_ordered(smaller: str, larger: str) -> bool:
    return bool(_INTEGER.fullmatch(smaller) and _INTEGER.fullmatch(larger)) and int(smaller) < int(larger)


class Requirement(Value, frozen=True):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    values: tuple[str, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        if value is None or len(self.values) != 1:
            return False
        return _is_ordered(self.values[0], value) if self.operator == "Gt" else _is_ordered(value, self.values[0])


class LabelSelector(Value, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()

    def matches(self, labels: Mapping[str, str]) -> bool:
        return self.match_labels.items() <= labels.items() and all(r.matches(labels) for r in self.match_expressions)


class NodeSelectorTerm(Value, frozen=True):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()

    def matches(self, node_name: str, labels: Mapping[str, str]) -> bool:
        """A term without requirements matches no node."""
        return (
            bool(self.match_expressions or self.match_fields)
            and all(r.matches(labels) for r in self.match_expressions)
            and all(r.matches({"metadata.name": node_name}) for r in self.match_fields)
        )


class NodeSelector(Value, frozen=True):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()

    def matches(self, node_name: str, labels: Mapping[str, str]) -> bool:
        return any(term.matches(node_name, labels) for term in self.node_selector_terms)

    @classmethod
    def naming(cls, node_name: str) -> "NodeSelector":
        return cls((NodeSelectorTerm(match_fields=(Requirement("metadata.name", "In", (node_name,)),)),))


class Taint(Value, frozen=True):
    """On a node or on a device."""

    key: str
    effect: str
    value: str = ""
    time_added: str | None = None

    @property
    def blocks(self) -> bool:
        return self.effect in ("NoSchedule", "NoExecute")

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Toleration(Value, frozen=True):
    key: str = ""
    operator: Literal["", "Equal", "Exists", "Gt", "Lt"] = ""
    value: str = ""
    effect: str = ""
    toleration_seconds: int | None = None

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        match self.operator:
            case "Exists":
                return True
            case "Gt":
                return _is_ordered(self.value, taint.value)
            case "Lt":
                return _is_ordered(taint.value, self.value)
        return self.value == taint.value


def untolerated(taints: Iterable[Taint], tolerations: tuple[Toleration, ...]) -> list[Taint]:
    return [taint for taint in taints if not any(toleration.tolerates(taint) for toleration in tolerations)]
