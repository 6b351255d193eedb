"""Remembered verdicts, so that after a change only the changed nodes are asked again."""

from collections import OrderedDict
from collections.abc import Collection, Hashable
from typing import Any

from allocator.model.bitset import union
from allocator.model.causes import Cause
from allocator.model.resource import Extender, Grant, Resource, Surveying
from allocator.scheduling.nodes import NodeIndex, NodeSet, gather, leave
from allocator.scheduling.scores import GRANT_WEIGHT, Levels, restricted, share_of_highest, summed

AnyResource = Resource[Any, Any]

_MOST_VERDICTS = 1_000_000  # For each resource. The needs least lately seen are forgotten first.
_LONGEST_LOG = 50_000
_SURVEY_AFTER = 100_000  # Verdicts given one by one, which take about as long as getting ready for surveys.
_SURVEY_ABOVE = 150  # Nodes to ask.
_MOST_SURVEYS = 20  # For one need. If it keeps coming, remembered verdicts are cheaper.


class Verdicts:
    """What the nodes answer to one need, with the nodes grouped by answer."""

    def __init__(self, book: "VerdictBook", need: Hashable) -> None:
        self.book = book
        self.resource = book.resource
        self.need = need
        self.cursor = len(book.log)
        self._current: NodeSet = 0
        self._fitting: NodeSet = 0
        self._unsettled: NodeSet = 0
        self._answers: dict[str, Grant | Cause] = {}
        self._grants: dict[tuple[float, int, int], NodeSet] = {}
        self._causes: dict[Hashable, NodeSet] = {}
        self._explained: dict[str, Cause] = {}
        self._holders: dict[str, Collection[str]] = {}
        self._survey: Levels | None = None
        self._survey_mark = -1
        self._surveys = 0

    def fitting(self, nodes: NodeSet) -> NodeSet:
        if (survey := self._surveyed(nodes)) is not None:
            return nodes & union(survey.values())
        self._refresh(nodes)
        return nodes & self._fitting

    def unsettled(self, nodes: NodeSet) -> NodeSet:
        """The nodes that give an error or no decision."""
        if self._surveyed(nodes) is not None:
            return 0
        self._refresh(nodes)
        return nodes & self._unsettled

    def refusing(self, nodes: NodeSet) -> list[NodeSet]:
        """In groups of like causes."""
        self._refresh(nodes)
        return [shared for group in self._causes.values() if (shared := group & nodes)]

    def cause_on(self, node: str) -> Cause:
        """For a node that `refusing` has just given."""
        cause = self._answers[node]
        assert isinstance(cause, Cause)
        return cause

    def on(self, node: str) -> Grant | Cause:
        self._refresh(self.book.nodes.only[node])
        return self._answers[node]

    def explain(self, node: str) -> Cause:
        self._refresh(self.book.nodes.only[node])
        if node not in self._explained:
            self._explained[node] = self.resource.explain(self.need, node)
        return self._explained[node]

    def holders(self, node: str) -> Collection[str]:
        self._refresh(self.book.nodes.only[node])
        if node not in self._holders:
            self._holders[node] = tuple(self.resource.holders(self.need, node))
        return self._holders[node]

    def highest_ranked(self, feasible: NodeSet) -> NodeSet:
        if not self.book.has_ranks:
            return feasible
        by_rank = gather((rank, nodes & feasible) for (rank, _, _), nodes in self._grants.items())
        return by_rank[max(by_rank)]

    def scores(self, feasible: NodeSet) -> Levels:
        if (survey := self._surveyed(feasible)) is not None:
            return restricted(survey, feasible)
        groups = [(key, shared) for key, nodes in self._grants.items() if (shared := nodes & feasible)]
        points = gather((points, nodes) for (_, _, points), nodes in groups)
        if not any(score for (_, score, _), _ in groups):
            return points
        raw = gather((score, nodes) for (_, score, _), nodes in groups)
        return summed(points, [share_of_highest(raw, GRANT_WEIGHT)])

    def catch_up(self) -> None:
        log = self.book.log
        if self.cursor < len(log):
            self._current &= ~union(log[self.cursor :])
            self.cursor = len(log)

    def _surveyed(self, nodes: NodeSet) -> Levels | None:
        """The nodes that fit by their points, if that is cheaper than a verdict from each of these."""
        book = self.book
        if book.surveyor is None or book.asked < _SURVEY_AFTER:
            return None
        if self._survey_mark != book.mark:
            self.catch_up()
            if self._surveys >= _MOST_SURVEYS or (nodes & ~self._current).bit_count() <= _SURVEY_ABOVE:
                return None
            self._survey, self._survey_mark = book.surveyor.survey(self.need, book.nodes.names), book.mark
            self._surveys += 1
        return self._survey

    def _refresh(self, nodes: NodeSet) -> None:
        self.catch_up()
        stale = nodes & ~self._current
        if not stale:
            return
        index, fit, need, answers = self.book.nodes, self.resource.fit, self.need, self._answers
        for node in index.names_in(stale):
            old, new = answers.get(node), fit(need, node)
            if new is not old:
                answers[node] = new
                self._regroup(index.only[node], old, new)
            if self._explained or self._holders:
                self._explained.pop(node, None)
                self._holders.pop(node, None)
        self._current |= stale
        self.book.asked += stale.bit_count()

    def _regroup(self, node: NodeSet, old: Grant | Cause | None, new: Grant | Cause) -> None:
        if isinstance(old, Grant):
            leave(self._grants, (old.rank, old.score, old.points), node)
            self._fitting ^= node
        elif old is not None:
            leave(self._causes, old.likeness, node)
            if self._unsettled:
                self._unsettled &= ~node
        if isinstance(new, Grant):
            key = new.rank, new.score, new.points
            self._grants[key] = self._grants.get(key, 0) | node
            self._fitting |= node
            if new.rank:
                self.book.has_ranks = True
        else:
            likeness = new.likeness
            self._causes[likeness] = self._causes.get(likeness, 0) | node
            if new.outcome in ("error", "undecided"):
                self._unsettled |= node


class VerdictBook:
    """One resource, its verdicts by need, and the log of the nodes whose state has changed."""

    def __init__(self, resource: AnyResource, nodes: NodeIndex) -> None:
        self.resource = resource
        self.extender: Extender[Any] | None = resource if isinstance(resource, Extender) else None
        self.surveyor: Surveying[Any] | None = resource if isinstance(resource, Surveying) else None
        self.asked = 0  # Verdicts given one by one.
        self.nodes = nodes
        self.log: list[NodeSet] = []
        self._forgotten = 0  # Entries of the log.
        self.has_ranks = False
        self._verdicts: OrderedDict[Hashable, Verdicts] = OrderedDict()
        self._most_needs = _MOST_VERDICTS // max(len(nodes.names), 100)

    def verdicts(self, need: Hashable) -> Verdicts:
        if (verdicts := self._verdicts.get(need)) is not None:
            self._verdicts.move_to_end(need)
            return verdicts
        if len(self._verdicts) > self._most_needs:
            self._verdicts.popitem(last=False)
        verdicts = self._verdicts[need] = Verdicts(self, need)
        return verdicts

    def changed(self, node: str, others: Collection[str]) -> None:
        if len(self.log) >= _LONGEST_LOG:
            self._empty_log()
        only = self.nodes.only
        self.log.append(only[node] | union(only.get(other, 0) for other in others))

    @property
    def mark(self) -> int:
        return self._forgotten + len(self.log)

    def changed_since(self, mark: int) -> NodeSet:
        return union(self.log[mark - self._forgotten :]) if mark >= self._forgotten else self.nodes.all

    def _empty_log(self) -> None:
        self._forgotten += len(self.log)
        for verdicts in self._verdicts.values():
            verdicts.catch_up()
            verdicts.cursor = 0
        self.log.clear()
