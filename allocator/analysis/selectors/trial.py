"""One selector's verdict on all devices: what matches, what fails, and what was probably meant."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from allocator.analysis.selectors.advice import NO_ADVICE, advise
from allocator.analysis.selectors.catalogue import Catalogue
from allocator.analysis.selectors.driver_devices import qualified
from allocator.analysis.selectors.published import VALUES_SHOWN
from allocator.analysis.selectors.values import ClauseCount, Failure, SelectorTrial, SliceMatch, SyntaxProblem
from allocator.cel import CompileError, Selector, compile_selector
from allocator.model.claims import DeviceClass, DeviceSelector
from allocator.model.errors import InputError
from allocator.model.slices import Device

_MOST_CLAUSES = 16
_SLICES_SHOWN = 50


def try_selector(
    catalogue: Catalogue, classes: Mapping[str, DeviceClass], expression: str, device_class: str = ""
) -> SelectorTrial:
    """As a request's selector: on the devices of a class, or on all. An empty one matches every device."""
    if device_class and device_class not in classes:
        raise InputError(f"there is no DeviceClass called {device_class[:253]!r}", field="device_class")
    passed = expressions_of(classes[device_class].spec.selectors) if device_class else ()
    return examine(catalogue, expression if expression.strip() else "true", passed)


def expressions_of(selectors: Iterable[DeviceSelector]) -> tuple[str, ...]:
    return tuple(selector.expression for selector in selectors)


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
    clauses = selector.clauses[:_MOST_CLAUSES]
    needs_advice = among and (failing or not matching)
    advice, correction = advise(catalogue, selector, clauses, passed) if needs_advice else NO_ADVICE
    return SelectorTrial(
        devices=catalogue.count(among),
        drivers=catalogue.drivers(among),
        matching=catalogue.count(matching),
        failing=catalogue.count(failing),
        matching_slices=catalogue.count_slices(matching),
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
    for driver, slices, total, devices in catalogue.by_listing(matching):
        values = {name: _values(devices, driver, name) for name in selector.reads}
        names = tuple(device.name for device in devices)
        for item in slices:
            yield SliceMatch(item.name, driver, item.node, total, names, values)


def _values(devices: list[Device], driver: str, name: str) -> tuple[str, ...]:
    """The first few that the devices have for an attribute or a capacity."""
    values = []
    for device in devices:
        if attribute := device.attribute(driver, name):
            values.append(str(attribute))
        values += [str(capacity.value) for key, capacity in device.capacity.items() if qualified(key, driver) == name]
    return tuple(dict.fromkeys(values))[:VALUES_SHOWN]
