"""Which domain gets a group. The answer is that of simulating them all, but most are ruled out by bounds."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from typing import NamedTuple

from allocator.model.pods import Pod
from allocator.scheduling.groups.ceilings import ceiling, hopeful_nodes
from allocator.scheduling.groups.cycle import Cycle, Placement
from allocator.scheduling.groups.packing import Load, Packing, load_of, total
from allocator.scheduling.groups.site import Domain
from allocator.scheduling.scores import MAX_SCORE


class _Entrant(NamedTuple):
    domain: Domain
    place: int  # By name. Of two with the same score the first wins.
    most: int  # Members, by a glance.


class Trials:
    """The members that the greedy pass places in each domain. Like domains are simulated once."""

    def __init__(self, cycle: Cycle, simulate: Callable[[Cycle, Domain], Placement]) -> None:
        self._cycle = cycle
        self._simulate = simulate
        self._placements: dict[Domain, Placement] = {}
        self._models: dict[Hashable, Domain] = {}
        self._model_of: dict[Domain, Domain] = {}

    def placement(self, domain: Domain) -> Placement:
        if domain not in self._placements:
            self._placements[domain] = self._simulate(self._cycle, domain)
        return self._placements[domain]

    def pods(self, domain: Domain) -> list[Pod]:
        if domain not in self._model_of:
            self._model_of[domain] = self._models.setdefault(self._likeness(domain), domain)
        return [pod for pod, _ in self.placement(self._model_of[domain]).pods]

    def _likeness(self, domain: Domain) -> Hashable:
        """A domain with far more nodes than members is cheaper to simulate than to compare."""
        shape, site = self._cycle.uniform, self._cycle.site
        if shape is None or len(domain.names) > 8 * len(self._cycle.queued):
            return domain
        nodes = Counter(map(shape.likeness, hopeful_nodes(site, shape, domain)))
        return domain if None in nodes else frozenset(nodes.items())


class _Scored(NamedTuple):
    """These sort best first."""

    negated_score: int
    place: int
    domain: Domain


class Contest:
    """Among the domains of one level, for at least `least` members."""

    def __init__(self, cycle: Cycle, least: int, trials: Trials, packing: Packing) -> None:
        self._cycle = cycle
        self._least = least
        self._trials = trials
        self._packing = packing
        self._heaviest = _heaviest_loads(cycle.queued)

    def winner(self, domains: Sequence[Domain]) -> Placement:
        glanced = (_Entrant(each, place, self._most(each, closely=False)) for place, each in enumerate(domains))
        entrants = [entrant for entrant in glanced if entrant.most >= self._least]
        if len(entrants) == 1:
            domain = entrants[0].domain
            return self._trials.placement(domain) if self._members(domain, self._least) else Placement()
        most = self._most_members(entrants)
        return self._best_scored(entrants, most) if most else Placement()

    def _most_members(self, entrants: list[_Entrant]) -> int:
        """What PodGroupPodsCount measures the others against. The likely winners go first, as they are tried anyway."""
        most = 0
        for entrant in sorted(entrants, key=lambda each: (-each.most, -self._best_case(each, each.most))):
            if entrant.most <= most:
                break
            most = self._members(entrant.domain, max(most + 1, self._least)) or most
        return most

    def _best_scored(self, entrants: list[_Entrant], most: int) -> Placement:
        hopes = sorted(_Scored(-self._best_case(each, most), each.place, each.domain) for each in entrants)
        leaders: list[_Scored] = []  # The best two so far.
        for hope in hopes:
            if _are_settled(leaders, hope):
                break
            if members := self._members(hope.domain, self._least):
                load = total(map(load_of, self._trials.pods(hope.domain)))
                score = MAX_SCORE * members // most + self._packing.score(hope.domain, load)
                leaders = sorted([*leaders, hope._replace(negated_score=-score)])[:2]
        placement = self._trials.placement(leaders[0].domain)
        if _are_tied(leaders):
            placement.ties[self._cycle.group.key] = leaders[1].domain
        return placement

    def _best_case(self, entrant: _Entrant, most: int) -> int:
        """A score that the domain cannot exceed."""
        members = min(entrant.most, most)
        load = self._heaviest[members - len(self._cycle.running)]
        return MAX_SCORE * members // most + self._packing.score(entrant.domain, load)

    def _most(self, domain: Domain, *, closely: bool) -> int:
        return ceiling(self._cycle, domain, closely=closely).members

    def _members(self, domain: Domain, least: int) -> int:
        """How many would be on nodes; 0 if that is fewer than `least`, or does not satisfy the group."""
        if self._most(domain, closely=True) < least:
            return 0
        pods = self._trials.pods(domain)
        members = len(self._cycle.running) + len(pods)
        return members if members >= least and self._cycle.is_met_by(pods) else 0


def _heaviest_loads(pods: Sequence[Pod]) -> list[Load]:
    """For each number of the pods from 0, a load that no choice of that many exceeds."""
    loads = [load_of(pod) for pod in pods]
    cpus = accumulate(sorted((cpu for cpu, _ in loads), reverse=True), initial=0)
    memories = accumulate(sorted((memory for _, memory in loads), reverse=True), initial=0)
    return list(zip(cpus, memories, strict=True))


def _are_tied(leaders: Sequence[_Scored]) -> bool:
    return len(leaders) > 1 and leaders[0].negated_score == leaders[1].negated_score


def _are_settled(leaders: Sequence[_Scored], hope: _Scored) -> bool:
    """Whether a domain with this best case can neither win nor be the first to tie."""
    if _are_tied(leaders):
        return hope > leaders[0]
    return bool(leaders) and hope.negated_score > leaders[0].negated_score
