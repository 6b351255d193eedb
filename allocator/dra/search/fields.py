"""Several amounts side by side in one integer, each under a guard bit that subtracting too much clears."""

from collections.abc import Iterable

from allocator.model import bitset


class Fields:
    def __init__(self, count: int, largest: int, start: int = 0) -> None:
        self.width = largest.bit_length() + 1
        self.largest = (1 << self.width - 1) - 1
        self.start, self.end = start, start + count * self.width
        self.shifts = range(start, self.end, self.width)
        self.guards = sum(self.largest + 1 << shift for shift in self.shifts)

    def unit(self, index: int) -> int:
        return 1 << self.shifts[index]

    def bits(self, index: int) -> int:
        """The mask of a field, without its guard."""
        return self.largest << self.shifts[index]

    def get(self, packed: int, index: int) -> int:
        return packed >> self.shifts[index] & self.largest

    def pack(self, amounts: Iterable[int]) -> int:
        return sum([amount << shift for amount, shift in zip(amounts, self.shifts, strict=True)])

    def capped(self, amounts: Iterable[int]) -> int:
        """With the guards, and no amount above the largest that a field holds."""
        return self.pack([min(amount, self.largest) for amount in amounts]) | self.guards

    def unpack(self, packed: int) -> list[int]:
        return [packed >> shift & self.largest for shift in self.shifts]

    def covers(self, packed: int, other: int) -> bool:
        """Whether no field of `other` is the larger."""
        return ((packed | self.guards) - (other >> self.start << self.start)) & self.guards == self.guards

    def greatest(self, values: Iterable[int]) -> int:
        """The largest amount in each field."""
        guards = most = self.guards
        for packed in values:
            if (kept := (most - packed) & guards) != guards:
                kept -= kept >> self.width - 1
                most = most & kept | packed & ~kept & (1 << self.end) - 1 | guards
        return most ^ guards

    def touched_by(self, packed: int) -> int:
        """The mask of the fields that are not 0."""
        return sum([self.largest << shift for shift in self.shifts if packed >> shift & self.largest])

    def lowest_nonzero(self, packed: int) -> int:
        """The mask of the first field that is not 0. There must be one."""
        return self.bits(bitset.lowest(packed >> self.start) // self.width)
