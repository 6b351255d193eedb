"""Why a selector fails or matches nothing. A correction is offered only if running it shows that it does better."""

import json
from collections.abc import Sequence

from allocator.analysis.selectors.catalogue import Catalogue
from allocator.cel import Selector
from allocator.dra.causes import Correction
from allocator.dra.misses import literal_correction, name_correction, spelled
from allocator.model.wording import listed, short_name

Advice = tuple[str, Correction | None]
NO_ADVICE: Advice = "", None
_MOST_COMPARED = 2000  # Values that a literal is held against.


def advise(catalogue: Catalogue, selector: Selector, clauses: Sequence[Selector], passed: tuple[str, ...]) -> Advice:
    """For a selector that fails or matches nothing on the devices that the selectors `passed` let through."""
    among = catalogue.select(passed).matching
    before = catalogue.select((*passed, selector.expression))
    if failing := before.failing & among:
        sentence, correction = _on_failure(catalogue, selector, failing, among)
    else:
        sentence, correction = _on_no_match(catalogue, selector, clauses, passed)
    if correction:
        after = catalogue.select((*passed, correction.corrected))
        newly_matching, no_longer_failing = after.matching & ~before.matching, failing & ~after.failing
        if newly_matching or no_longer_failing:
            return sentence, correction
    return sentence, None


def _on_failure(catalogue: Catalogue, selector: Selector, failing: int, among: int) -> Advice:
    listing, device = next(catalogue.first_of_each_driver(failing))
    error = selector.failure(listing.driver, device)
    if not error.section:
        return NO_ADVICE
    missing = f"{error.domain}/{error.key}"
    if missing not in catalogue.names(error.section, among):
        return _unknown_name(catalogue, selector, missing, error.section, among)
    guard = f"{json.dumps(error.key)} in device.{error.section}[{json.dumps(error.domain)}]"
    body = selector.expression.strip()
    guarded = f"{guard} && ({body})" if "||" in body or "?" in body else f"{guard} && {body}"
    sentence = f"Only some devices have {missing}, and one failure stops the scheduler: test for it first."
    return sentence, Correction("", guard, selector.expression, guarded)


def _unknown_name(catalogue: Catalogue, selector: Selector, missing: str, section: str, among: int) -> Advice:
    known = catalogue.names(section, among)
    if correction := name_correction(selector, missing, known):
        return f"No device has {missing}. The nearest is {correction.right}.", correction
    other = "capacity" if section == "attributes" else "attributes"
    if missing in catalogue.names(other, among):
        return f"{missing} is in device.{other}, not in device.{section}.", None
    names = listed(sorted(set(map(short_name, known))), 8)
    return f"No device has {missing}." + (f" They have {names}." if known else ""), None


def _on_no_match(
    catalogue: Catalogue, selector: Selector, clauses: Sequence[Selector], passed: tuple[str, ...]
) -> Advice:
    left = catalogue.select(passed).matching
    for clause in clauses:
        after = left & catalogue.select((*passed, clause.expression)).matching
        if not after:
            return _at_clause(catalogue, selector, clause, left)
        left = after
    return NO_ADVICE


def _at_clause(catalogue: Catalogue, selector: Selector, clause: Selector, reached: int) -> Advice:
    comparison = clause.comparison
    if comparison is None:
        exist = f" The drivers are {listed(catalogue.drivers(reached), 8)}." if "device.driver" in clause.text else ""
        return f"None is left after {clause.text}.{exist}", None
    if comparison.attribute not in catalogue.names("attributes", reached):
        return _unknown_name(catalogue, selector, comparison.attribute, "attributes", reached)
    values = catalogue.values(comparison.attribute, reached)
    sought = f"{short_name(comparison.attribute)} {' or '.join(map(spelled, comparison.literals))}"
    exist = f"the values that exist are {listed(list(map(spelled, values)))}" if values else "none has that attribute"
    return f"None has {sought}; {exist}.", literal_correction(selector, comparison, values[:_MOST_COMPARED])
