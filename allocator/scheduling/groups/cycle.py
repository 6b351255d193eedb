"""A group at one moment: which members are on nodes, and which the scheduler would try."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from allocator.model.groups import Group
from allocator.model.levels import Level
from allocator.model.pods import Pod
from allocator.scheduling.groups.shapes import Shape
from allocator.scheduling.groups.site import Domain, Site
from allocator.scheduling.nodes import NodeSet


@dataclass
class Placement:
    """It is true if it places any pod."""

    pods: list[tuple[Pod, str]] = field(default_factory=list)  # With their nodes, in the order placed.
    domains: dict[str, Domain] = field(default_factory=dict)  # By group, inner ones included.
    ties: dict[str, Domain] = field(default_factory=dict)  # By group, another domain that scores the same.

    def __bool__(self) -> bool:
        return bool(self.pods)

    @property
    def nodes(self) -> dict[str, str]:
        return {pod.key: node for pod, node in self.pods}

    def add(self, later: "Placement") -> None:
        self.pods += later.pods
        self.domains |= later.domains
        self.ties |= later.ties


class Cycle:
    def __init__(self, site: Site, group: Group, shapes: Mapping[str, Shape], within: NodeSet) -> None:
        self.site = site
        self.group = group
        self.shapes = shapes
        self.within = within
        self.running: dict[str, str] = {}
        self.queued: list[Pod] = []
        self.gated: list[Pod] = []
        scheduler = site.scheduler
        for pod in group.members:
            if located := scheduler.locate(pod.key):
                self.running[pod.key] = located[1]
            elif pod.is_pending:
                (self.gated if pod.spec.scheduling_gates else self.queued).append(pod)
            elif pod.spec.node_name not in scheduler.nodes.only:  # Otherwise it has been released.
                self.running[pod.key] = pod.spec.node_name

    @property
    def size(self) -> int:
        return len(self.running) + len(self.queued)

    @property
    def least(self) -> int:
        """The members that must be on nodes afterwards for the cycle to succeed."""
        return max(self.group.fewest, len(self.running) + 1)

    @property
    def is_ready(self) -> bool:
        return bool(self.queued) and not (self.group.missing or self.group.fault) and self.is_met_by(self.queued)

    @cached_property
    def counts(self) -> Counter[Shape]:
        return Counter(self.shapes[pod.key] for pod in self.queued)

    @property
    def uniform(self) -> Shape | None:
        """The one shape of the members, if each node then takes its share whatever the others take."""
        shape = next(iter(self.counts), None)
        is_uniform = shape and shape.is_independent and len(self.counts) == 1 and not self.group.children
        return shape if is_uniform else None

    def is_met_by(self, placed: Iterable[Pod]) -> bool:
        return self.group.is_satisfied_by({*self.running, *(pod.key for pod in placed)})

    def domains(self, level: Level) -> list[Domain]:
        """Those that have active nodes, cut down to these. Running members pin the group to their domain."""
        scheduler = self.site.scheduler
        pinned = scheduler.nodes.select(node for node in self.running.values() if node in scheduler.nodes.only)
        if not pinned:
            return self.site.domains(level, self.within & scheduler.active)
        domains = self.site.domains(level, self.within)
        return [each.among(scheduler.active) for each in domains if each.nodes & pinned == pinned]

    def home(self) -> Domain | None:
        """The narrowest domain of a group that is satisfied, or that needs none."""
        if self.is_met_by(()) or self.group.is_loose:
            for level in self.group.levels:
                if domains := self.domains(level):
                    return domains[0]
        return None

    def widest_around(self, home: Domain) -> Domain:
        """Where the members that are left may go."""
        return next(iter(self.domains(self.group.levels[-1])), home)
