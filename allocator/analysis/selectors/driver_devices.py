"""Questions about one driver's packed devices, which cost little for each list of devices and nothing for each device.

A set of the devices is a string with a digit for each. With 100,000 of them, shifting or walking an integer bit by bit
would be quadratic.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, compress, groupby

from msgspec.structs import replace

from allocator.analysis.selectors.packing import BLANK, Entry, Listing, Packed
from allocator.cel import Selector
from allocator.model.base import from_json
from allocator.model.slices import Attribute, Device

MISS, MATCH, FAILURE = "0", "1", "x"


def qualified(name: str, driver: str) -> str:
    return name if "/" in name else f"{driver}/{name}"


def digits_of(bits: int, size: int) -> str:
    """A 0 or a 1 for each member, the lowest first."""
    return f"{bits:0{size}b}"[::-1]


def bits_of(digits: str) -> int:
    return int("0" + digits[::-1], 2)


class DriverDevices:
    """Threads may share one."""

    def __init__(self, name: str, packed: Packed) -> None:
        self.name = name
        self._packed = packed
        self._starts = [0, *accumulate(map([*map(len, packed.patterns)].__getitem__, packed.pattern_of))]
        self.size = self._starts[-1]

    def verdicts(self, selector: Selector) -> str:
        """MISS, MATCH or FAILURE for each device."""
        of_forms = self._evaluate(selector, self._packed.forms)
        of_patterns = ["".join([of_forms[entry.form] for entry in pattern]) for pattern in self._packed.patterns]
        of_listings = list(map(of_patterns.__getitem__, self._packed.pattern_of))
        for number, verdicts in self._verdicts_by_ids(selector):
            of_listings[number] = verdicts
        return "".join(of_listings)

    def _evaluate(self, selector: Selector, devices: Sequence[Device]) -> str:
        passes, fails = (digits_of(bits, len(devices)) for bits in selector.classify(self.name, devices))
        return "".join([FAILURE if failed == "1" else passed for passed, failed in zip(passes, fails, strict=True)])

    def _verdicts_by_ids(self, selector: Selector) -> Iterator[tuple[int, str]]:
        """On the lists in which the selector may tell an id from a blank."""
        sought = {key: selector.strings_told_apart(qualified(key, self.name)) for key in self._packed.id_keys}
        if not (keys := {key for key, strings in sought.items() if strings is None or strings}):
            return
        literals = {literal for strings in sought.values() for literal in strings or ()}
        reads_any = None in sought.values() or BLANK in literals
        alike, pattern_of = self._first_alike(selector, keys), self._packed.pattern_of
        firsts = {pattern: list(dict.fromkeys(entries)) for pattern, entries in alike.items()}
        numbers = [
            number
            for number, listing in enumerate(self._listings)
            if (reads_any or not literals.isdisjoint(listing.ids)) and pattern_of[number] in alike
        ]
        samples = [
            self._device(self._packed.patterns[pattern_of[number]][place], self._listings[number])
            for number in numbers
            for place in firsts[pattern_of[number]]
        ]
        verdicts = iter(self._evaluate(selector, samples) if samples else "")
        for number in numbers:
            own = dict(zip(firsts[pattern_of[number]], verdicts, strict=False))
            yield number, "".join(map(own.__getitem__, alike[pattern_of[number]]))

    def _first_alike(self, selector: Selector, keys: Collection[str]) -> dict[int, list[int]]:
        """By pattern with such ids: for each entry, the place of the first that is sure to get the same verdict."""
        parts, alike = list(selector.parts_read(self.name, self._packed.forms)), {}
        for number, pattern in enumerate(self._packed.patterns):
            read = [(parts[entry.form], *(slot for slot in entry.slots if slot[0] in keys)) for entry in pattern]
            if any(len(each) > 1 for each in read):
                first: dict[Hashable, int] = {}
                alike[number] = list(map(first.setdefault, read, range(len(read))))
        return alike

    @cached_property
    def _listings(self) -> list[Listing]:
        return from_json(b"[%b]" % b",".join(self._packed.listings), list[Listing])

    def listing(self, number: int) -> Listing:
        return from_json(self._packed.listings[number], Listing)

    def _device(self, entry: Entry, listing: Listing) -> Device:
        """With all that a selector can read."""
        form = self._packed.forms[entry.form]
        ids = {key: Attribute(string=listing.ids[place]) for key, place in entry.slots}
        return replace(form, name=entry.name, attributes=form.attributes | ids)

    def by_listing(self, digits: str) -> Iterator[tuple[Listing, int, list[Device]]]:
        """The lists that have any of the devices, each with its length and those that it has."""
        position = digits.find("1")
        while position >= 0:
            number = bisect_right(self._starts, position) - 1
            start, end = self._starts[number : number + 2]
            listing, entries = self.listing(number), self._entries(self._packed.pattern_of[number], digits[start:end])
            yield listing, end - start, [self._device(entry, listing) for entry in entries]
            position = digits.find("1", end)

    def _entries(self, pattern: int, digits: str) -> Iterator[Entry]:
        return compress(self._packed.patterns[pattern], map("1".__eq__, digits))

    def entries_in(self, digits: str) -> list[tuple[Entry, list[int]]]:
        """The entries behind the devices, each with the numbers of the lists in which it stands for one."""
        numbers = defaultdict(list)
        parts = map(digits.__getitem__, map(slice, self._starts, self._starts[1:]))
        for number, alike in enumerate(zip(self._packed.pattern_of, parts, strict=True)):
            numbers[alike].append(number)
        return [(entry, numbers[alike]) for alike in numbers for entry in self._entries(*alike)]

    def form(self, entry: Entry) -> Device:
        return self._packed.forms[entry.form]

    def tally(self, name: str, entries: Sequence[tuple[Entry, list[int]]]) -> Counter[Attribute | str]:
        """How often each value of an attribute occurs, in the order of first occurrence. A string stands for itself."""
        found: Counter[Attribute | str] = Counter()
        for entry, numbers in entries:
            form = self.form(entry)
            key = name if name in form.attributes else name.removeprefix(f"{self.name}/")
            if attribute := form.attributes.get(key):
                if (place := dict(entry.slots).get(key)) is not None:
                    found.update([listing.ids[place] for listing in map(self._listings.__getitem__, numbers)])
                else:
                    found[attribute if attribute.string is None else attribute.string] += len(numbers)
        return found

    def by_copies(self) -> dict[int, int]:
        """As bitsets, the devices that are in 1 slice, those that are in 2, and so on."""
        by_copies: defaultdict[int, int] = defaultdict(int)
        first = 0
        for copies, run in groupby(self._packed.copies):
            end = first + len(list(run))
            by_copies[copies] |= (1 << self._starts[end]) - (1 << self._starts[first])
            first = end
        return by_copies

    def last_of_each_list(self) -> str:
        lasts = ["1".zfill(len(pattern)) for pattern in self._packed.patterns]
        return "".join(map(lasts.__getitem__, self._packed.pattern_of))
