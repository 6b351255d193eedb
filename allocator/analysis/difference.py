"""What differs between two reports."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, get_args

import msgspec

from allocator.model.report import PodResult

# In the order in which they matter.
Change = Literal["no longer placed", "now placed", "moved", "other devices", "other cause", "added", "removed"]
_CHANGES: tuple[Change, ...] = get_args(Change)


class PodDifference(msgspec.Struct):
    name: str
    change: Change
    before: PodResult | None
    after: PodResult | None


class Difference(msgspec.Struct):
    changes: dict[Change, int]
    unchanged: int
    pods: list[PodDifference]


def difference(before: Iterable[PodResult], after: Iterable[PodResult]) -> Difference:
    """A cause counts as changed only if its code or outcome does, since its numbers shift with every placement."""
    old, new = ({pod.name: pod for pod in pods} for pods in (before, after))
    changes = {name: _change(old.get(name), new.get(name)) for name in new | old}
    pods = [PodDifference(name, change, old.get(name), new.get(name)) for name, change in changes.items() if change]
    pods.sort(key=lambda pod: _CHANGES.index(pod.change))
    return Difference(dict(Counter(pod.change for pod in pods)), len(changes) - len(pods), pods)


def _change(before: PodResult | None, after: PodResult | None) -> Change | None:
    if before is None or after is None:
        return "added" if after else "removed"
    if (before.outcome == "placed") != (after.outcome == "placed"):
        return "now placed" if after.outcome == "placed" else "no longer placed"
    if after.outcome != "placed":
        return "other cause" if _failure(before) != _failure(after) else None
    if before.node != after.node:
        return "moved"
    return "other devices" if _holdings(before) != _holdings(after) else None


def _failure(pod: PodResult) -> object:
    return pod.outcome, pod.node, pod.cause and pod.cause.code


def _holdings(pod: PodResult) -> object:
    results = (result for claim in pod.claims.values() for result in claim.devices.results)
    devices = sorted((result.driver, result.pool, result.device) for result in results)
    return devices, pod.cpus, {container: choice.taken for container, choice in pod.cards.items()}
