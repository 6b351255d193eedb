"""Counts, sizes and lists of names, as messages put them."""

import math
from collections.abc import Sequence

_BYTE_PREFIXES = ("", "Ki", "Mi", "Gi", "Ti", "Pi")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def byte_size(size: float, *, as_quantity: bool = False, decimals: int = 1, round_up: bool = False) -> str:
    """Bytes in the largest binary unit that fits: `1.5 GiB`, or as a manifest would have it, `1.5Gi`."""
    power = min(max(int(size).bit_length() - 1, 0) // 10, len(_BYTE_PREFIXES) - 1)
    amount = size / 1024**power
    if round_up:
        amount = math.ceil(amount * 10**decimals) / 10**decimals
    number, prefix = round(amount, decimals), _BYTE_PREFIXES[power]
    return f"{number:.15g}{prefix}" if as_quantity else f"{number:,.15g} {prefix}B"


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
