"""The details of a cause, laid out for the Pod page."""

import re
from typing import NamedTuple

from allocator.dra.causes import Funnel
from allocator.dra.clashes import Supply
from allocator.model.base import from_plain
from allocator.model.report import NodeGroupCause, PodCause

_MOST_VALUES = 12
_DOMAIN = re.compile(r"""device\.(attributes|capacity)\[['"][^'"]*['"]\]\.""")


class Row(NamedTuple):
    test: str
    label: str
    devices: int
    width: float  # Of the bar, in percent.
    lost: int  # At this stage.
    state: str  # "enough", "falls short" for the first stage that leaves too few, then "short".

    @property
    def brief(self) -> str:
        """A selector's clause without the domains of the attributes that it reads."""
        return _DOMAIN.sub("", self.label)


class DrawnFunnel(NamedTuple):
    funnel: Funnel
    rows: list[Row]
    mark: float  # Where the number wanted lies on the bars, in percent.


class NodeGroup(NamedTuple):
    cause: NodeGroupCause
    funnels: list[DrawnFunnel]
    values: list[str]  # Of the attribute that a constraint is about.
    supplies: list[tuple[Supply, tuple[int, ...]]]


def node_groups(cause: PodCause) -> list[NodeGroup]:
    """The closest first."""
    return [_group(each) for each in (cause, *cause.others) if each.nodes]


def _group(cause: NodeGroupCause) -> NodeGroup:
    details = cause.details
    supplies = [each for each in from_plain(details.get("supplies", []), list[Supply]) if each.by_value]
    return NodeGroup(
        cause,
        [_drawn(funnel) for funnel in from_plain(details.get("funnels", []), list[Funnel])],
        details["values"][:_MOST_VALUES] if supplies else [],
        [(supply, supply.by_value[:_MOST_VALUES]) for supply in supplies],
    )


def _drawn(funnel: Funnel) -> DrawnFunnel:
    """The bars are scaled to the class, since a node's other devices can outnumber it a hundredfold."""
    scale = max([funnel.wanted, *(stage.devices for stage in funnel.stages[1:])])
    rows: list[Row] = []
    for stage in funnel.stages:
        if stage.devices >= funnel.wanted:
            state = "enough"
        else:
            state = "short" if rows and rows[-1].state != "enough" else "falls short"
        lost = rows[-1].devices - stage.devices if rows else 0
        rows.append(Row(stage.test, stage.label, stage.devices, min(100, 100 * stage.devices / scale), lost, state))
    return DrawnFunnel(funnel, rows, 100 * funnel.wanted / scale)
