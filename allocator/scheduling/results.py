"""Refusals, in the form that the report has."""

from collections import Counter
from itertools import islice
from typing import Any, TypeVar

from msgspec.structs import replace

from allocator.model.base import to_plain
from allocator.model.causes import Cause, Closeness
from allocator.model.report import NodeGroupCause, PodCause
from allocator.scheduling.nodes import NodeIndex, NodeSet
from allocator.scheduling.refusals import Refusal

_GROUPS_EXPLAINED = 3
_GROUPS_SHOWN = 8
_NODES_NAMED = 5
_ADMITTING_NODES_NAMED = 20

Reported = TypeVar("Reported", bound=NodeGroupCause)


def pod_cause(refusals: list[Refusal], admitting: NodeSet, nodes: NodeIndex) -> PodCause:
    """The closest groups in full, then the closest group of each other kind of cause."""
    in_full = 1 if refusals[0].cause.outcome == "error" else _GROUPS_EXPLAINED
    others: list[NodeGroupCause] = []
    nodes_by_code: Counter[str] = Counter()
    for place, refusal in enumerate(refusals):
        explained = place < in_full
        if place and (explained or refusal.cause.code not in nodes_by_code) and len(others) + 1 < _GROUPS_SHOWN:
            others.append(_group(NodeGroupCause, refusal, nodes, explained))
        nodes_by_code[refusal.cause.code] += refusal.nodes.bit_count()
    cause = _group(
        PodCause,
        refusals[0],
        nodes,
        True,
        others=tuple(others),
        nodes_by_code=dict(+nodes_by_code),
        admitting_nodes=tuple(islice(nodes.names_in(admitting), _ADMITTING_NODES_NAMED)),
        admitting_node_count=admitting.bit_count(),
    )
    near = sum(refusal.cause.closeness >= Closeness.OCCUPIED for refusal in refusals[1:in_full])
    return replace(cause, message=_joined(cause.message, others[:near]))


def _joined(message: str, others: list[NodeGroupCause]) -> str:
    """Where messages open with the same wish, one tells what each of their nodes has."""
    findings = ((finding(other.message, message), other.message) for other in others)
    return " ".join([message, *(found for found, whole in findings if found != whole)])


def finding(message: str, lead: str) -> str:
    """The message without its opening wish, if the lead opens with that wish or a narrower one."""
    wish, _, rest = message.partition(". ")
    return rest if rest and lead.startswith((f"{wish}.", f"{wish} ", f"{wish},")) else message


def plain_cause(cause: Cause) -> PodCause:
    """For a cause that concerns no node."""
    return _reported(PodCause, cause, "")


def _group(kind: type[Reported], refusal: Refusal, nodes: NodeIndex, explained: bool, **more: Any) -> Reported:
    return _reported(
        kind,
        refusal.explain() if explained else refusal.cause,
        refusal.node,
        nodes=tuple(islice(nodes.names_in(refusal.nodes), _NODES_NAMED)),
        node_count=refusal.nodes.bit_count(),
        holders=tuple(sorted(refusal.holders())) if explained else (),
        **more,
    )


def _reported(kind: type[Reported], cause: Cause, node: str, **more: Any) -> Reported:
    details = {name: value for name, value in to_plain(cause).items() if name not in Cause.__struct_fields__}
    return kind(
        code=cause.code,
        message=cause.sentence(node),
        request=cause.request,
        wanted=cause.wanted,
        available=cause.available,
        details=details,
        **more,
    )
