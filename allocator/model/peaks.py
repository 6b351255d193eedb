"""The most that a pod holds at any one time."""

from collections.abc import Iterable, Mapping


def peak_amounts(containers: Iterable[tuple[Mapping[str, int], bool]]) -> dict[str, int]:
    """From each container's amounts in the order of starting, and whether it ends before the next one starts."""
    running: dict[str, int] = {}
    moments = []
    for amounts, is_transient in containers:
        now = plus(running, amounts)
        if is_transient:
            moments.append(now)
        else:
            running = now
    for moment in moments:
        running |= {name: amount for name, amount in moment.items() if amount > running.get(name, 0)}
    return running


def plus(first: dict[str, int], second: Mapping[str, int]) -> dict[str, int]:
    return first | {name: first.get(name, 0) + amount for name, amount in second.items()} if first else dict(second)
