"""Counts and lists of names, as messages put them."""

from collections.abc import Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 4) -> str:
    """`a, b and c`, for a sentence. One name over the limit is shorter than `1 more`, and so is kept."""
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most + 1 else names
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def some_of(names: Sequence[str], total: int = 0, shown: int = 3) -> str:
    """`a, b, c and 5 more`, for a table. `total` is how many there are, if `names` is itself only the first few."""
    first = names[:shown]
    more = max(total, len(names)) - len(first)
    return ", ".join(first) + (f" and {more:,} more" if more else "")


def short_name(qualified_name: str) -> str:
    """Of an attribute, a capacity or a resource: without its domain."""
    return qualified_name.rpartition("/")[2]
