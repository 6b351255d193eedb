"""One selector's verdict on all devices: what matches, what fails, and what was probably meant."""

from collections.abc import Iterator, Mapping
from itertools import compress, islice

from allocator.analysis.selectors.advice import advise
from allocator.analysis.selectors.catalogue import Catalogue, qualified
from allocator.analysis.selectors.values import ClauseCount, Failure, SelectorTrial, SliceMatch, SyntaxProblem
from allocator.cel import CompileError, Selector, compile_selector
from allocator.model.claims import DeviceClass
from allocator.model.errors import InputError
from allocator.model.slices import Device

MAX_CLAUSES = 16
_SLICES_SHOWN, _VALUES_SHOWN = 50, 4


def try_selector(
    catalogue: Catalogue, classes: Mapping[str, DeviceClass], expression: str, device_class: str = ""
) -> SelectorTrial:
    """As a request's selector: on the devices of a class, or on all. An empty one matches every device."""
    if device_class and device_class not in classes:
        raise InputError(f"there is no DeviceClass called {device_class[:253]!r}", field="device_class")
    selectors = classes[device_class].spec.selectors if device_class else ()
    passed = tuple(selector.cel.expression if selector.cel else "" for selector in selectors)
    return examine(catalogue, expression if expression.strip() else "true", passed)


def examine(catalogue: Catalogue, expression: str, passed: tuple[str, ...]) -> SelectorTrial:
    """On the devices that the selectors `passed` let through."""
    among = catalogue.select(passed).matching
    try:
        selector = compile_selector(expression, catalogue.gates)
    except CompileError as error:
        problem = SyntaxProblem(error.problem, error.line, error.column)
        return SelectorTrial(devices=catalogue.count(among), drivers=catalogue.drivers(among), problem=problem)
    matching, failing = catalogue.select((*passed, expression))
    failing &= among
    failures = tuple(
        Failure(str(selector.failure(listing.driver, device)), listing.driver, listing.slices[0].name, device.name)
        for listing, device in catalogue.first_of_each_driver(failing)
    )
    clauses = selector.clauses[:MAX_CLAUSES]
    advice, correction = (
        advise(catalogue, selector, clauses, passed) if among and (failing or not matching) else ("", None)
    )
    return SelectorTrial(
        devices=catalogue.count(among),
        drivers=catalogue.drivers(among),
        matching=catalogue.count(matching),
        failing=catalogue.count(failing),
        matching_slices=sum(len(listing.slices) for listing, _ in catalogue.listings_in(matching)),
        clauses=tuple(_clause_counts(catalogue, clauses, passed)),
        failures=failures,
        advice=advice,
        correction=correction,
        matches=tuple(islice(_matches(catalogue, selector, matching), _SLICES_SHOWN)),
    )


def _clause_counts(
    catalogue: Catalogue, clauses: tuple[Selector, ...], passed: tuple[str, ...]
) -> Iterator[ClauseCount]:
    left = catalogue.select(passed).matching
    for clause in clauses:
        passes, fails = catalogue.select((*passed, clause.expression))
        failing, left = fails & left, passes & left
        yield ClauseCount(clause.text, catalogue.count(passes), catalogue.count(left), catalogue.count(failing))


def _matches(catalogue: Catalogue, selector: Selector, matching: int) -> Iterator[SliceMatch]:
    for listing, digits in catalogue.listings_in(matching):
        devices = list(compress(listing.devices, map(int, digits)))
        values = {name: _values(devices, listing.driver, name) for name in selector.reads}
        names = tuple(device.name for device in devices)
        for item in listing.slices:
            yield SliceMatch(item.name, listing.driver, item.spec.node_name, len(listing.devices), names, values)


def _values(devices: list[Device], driver: str, name: str) -> tuple[str, ...]:
    attributes = (device.attribute(driver, name) for device in devices)
    amounts = (each.value for d in devices for key, each in d.capacity.items() if qualified(key, driver) == name)
    return tuple(islice(dict.fromkeys(map(str, (*filter(None, attributes), *amounts))), _VALUES_SHOWN))
