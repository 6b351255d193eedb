"""The functions that a selector may call.

Most selectors need only `core()`. The rest is imported when one asks for more, which keeps start-up short.
"""

from collections.abc import Iterable
from functools import cache

from allocator.cel.library.overload import Overload
from allocator.cel.values import kind_of, no_overload


class Library:
    def __init__(self, overloads: Iterable[Overload]) -> None:
        self.overloads = tuple(overloads)
        self.names = {overload.name for overload in self.overloads}
        self._resolved: dict[tuple[object, ...], Overload] = {}

    def resolve(self, name: str, arguments: list[object]) -> Overload:
        """By the types that the arguments turn out to have, since an attribute's is not known beforehand."""
        key = (name, *map(type, arguments))
        if key not in self._resolved:
            kinds = tuple(map(kind_of, arguments))
            found = next((each for each in self.overloads if each.name == name and each.accepts(kinds)), None)
            if found is None:
                raise no_overload(name, *arguments)
            self._resolved[key] = found
        return self._resolved[key]


@cache
def core() -> Library:
    from allocator.cel.library import operators, optionals, quantities, regexes, versions

    return Library(
        each for module in (operators, optionals, quantities, regexes, versions) for each in module.OVERLOADS
    )


@cache
def complete() -> Library:
    from allocator.cel.library import addresses, conversions, formats, interpolation, lists, strings, times, urls

    modules = (addresses, conversions, formats, interpolation, lists, strings, times, urls)
    return Library((*core().overloads, *(each for module in modules for each in module.OVERLOADS)))
