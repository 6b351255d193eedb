"""Sorting pods by the group that they name."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from allocator.model.pods import Pod

Key = TypeVar("Key", bound=Hashable)


def pods_by(pods: Iterable[Pod], key_of: Callable[[Pod], Key | None]) -> dict[Key, tuple[Pod, ...]]:
    found: dict[Key, list[Pod]] = {}
    for pod in pods:
        if (key := key_of(pod)) is not None:
            found.setdefault(key, []).append(pod)
    return {key: tuple(members) for key, members in found.items()}


def beside(pod: Pod, name: str | None) -> str | None:
    """The key of the object of that name in the pod's namespace."""
    return f"{pod.namespace}/{name}" if name else None
