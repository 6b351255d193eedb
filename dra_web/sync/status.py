"""How the watches are doing, taken together."""

from collections.abc import Mapping
from typing import NamedTuple

from allocator.model.errors import InputError
from allocator.model.wording import counted
from dra_web.sync.resources import RESOURCES
from dra_web.sync.watching import Health

_TRIES_AT_START = 4
_TRIES_BEFORE_REMOVAL = 6  # About 5 s. A server that is starting serves its custom resources late.
_MOST_OBJECTS_NAMED = 5


class Status(NamedTuple):
    """The fields of a Feed that say how its sync is doing."""

    problem: str
    absent: list[str]
    warnings: list[str]


class WatchHealth:
    def __init__(self) -> None:
        self._health: dict[str, Health] = {}

    def take(self, health: Health) -> None:
        self._health[health.resource.name] = health

    def shows_removal(self, health: Health) -> bool:
        """Whether this report means that the kind was uninstalled, and not that the server is out of order."""
        is_lasting = health.state == "absent" and health.failures >= _TRIES_BEFORE_REMOVAL
        return is_lasting and not (health.resource.is_essential or self.problem)

    def _in(self, *states: str) -> list[Health]:
        found = (self._health.get(resource.name) for resource in RESOURCES)
        return [health for health in found if health and health.state in states]

    def _essential_faults(self) -> list[Health]:
        return [health for health in self._in("forbidden", "throttled", "failing") if health.resource.is_essential]

    def is_ready(self, server: str) -> bool:
        """Whether every resource is listed or can be done without. Raises InputError if waiting will not help."""
        for health in self._essential_faults():
            if health.state != "throttled" and health.failures >= _TRIES_AT_START:
                raise InputError(_worded(health), file=server)
        is_trying = any(health.failures < _TRIES_AT_START for health in self._in("failing")) or self._in("throttled")
        return len(self._health) == len(RESOURCES) and not (is_trying or self.is_listing or self.problem)

    @property
    def is_listing(self) -> bool:
        return bool(self._in("listing"))

    @property
    def problem(self) -> str:
        """Why the inventory is falling behind, if it is."""
        return next(map(_worded, self._essential_faults()), "")

    @property
    def absent(self) -> list[str]:
        return [health.resource.name for health in self._in("absent")]

    def warnings(self, unreadable: Mapping[tuple[str, str], str]) -> list[str]:
        """What the server has and the inventory may lack."""
        sentences = []
        if names := [each.resource.name for each in self._in("forbidden") if not each.resource.is_essential]:
            sentences.append(f"Not followed, since listing or watching them is forbidden: {', '.join(names)}.")
        if not self.problem:
            faults = self._in("throttled", "failing")
            sentences += [f"Not followed for now: {each.resource.name}: {each.problem}." for each in faults]
        named = sorted(unreadable.items())[:_MOST_OBJECTS_NAMED]
        sentences += [f"{kind} {key} is not followed: {problem}." for (kind, key), problem in named]
        if more := len(unreadable) - len(named):
            sentences.append(f"{counted(more, 'more object')} cannot be read.")
        return sentences


def _worded(health: Health) -> str:
    if health.state == "forbidden":
        return f"listing or watching {health.resource.name} is forbidden; grant the ClusterRole dra-web-sync"
    return health.problem
