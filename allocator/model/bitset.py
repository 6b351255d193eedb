"""Sets of small integers (CPUs, NUMA nodes, device positions) held in an `int`."""

from collections.abc import Iterable, Iterator


def from_members(numbers: Iterable[int]) -> int:
    bits = 0
    for number in numbers:
        bits |= 1 << number
    return bits


def members(bits: int) -> Iterator[int]:
    """The members in rising order."""
    while bits:
        lowest_bit = bits & -bits
        yield lowest_bit.bit_length() - 1
        bits ^= lowest_bit


def lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def lowest_members(bits: int, count: int) -> int:
    """The subset made of the `count` lowest members, or all of them if there are fewer."""
    rest = bits
    for _ in range(min(count, bits.bit_count())):
        rest &= rest - 1
    return bits ^ rest


def union(sets: Iterable[int]) -> int:
    bits = 0
    for other in sets:
        bits |= other
    return bits
