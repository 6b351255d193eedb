"""What a selector that fails or matches nothing was looking for, and what exists instead."""

from collections import Counter
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from allocator.cel import Comparison, Selector, compile_selector
from allocator.dra.causes import Correction, NothingMatches
from allocator.dra.faults import SelectorFails
from allocator.dra.funnel import clauses
from allocator.dra.layout import Layout
from allocator.dra.wishes import Wish
from allocator.model import bitset
from allocator.model.names import near_miss
from allocator.model.slices import Scalar
from allocator.model.wording import short_name

_MOST_VALUES = 20


def explain_failure(cause: SelectorFails, wish: Wish, layout: Layout) -> SelectorFails:
    if not cause.device:
        return cause
    failing = bitset.members(layout.select(wish.criteria.expressions)[1])
    segment, device = next(found for found in map(layout.locate, failing) if found[1].name == cause.device)
    driver = segment.listing.driver
    selector = compile_selector(cause.expression, layout.gates)
    clause = next((each.text for each in selector.clauses if each.classify(driver, [device])[1]), selector.text)
    if not cause.missing:
        return replace(cause, clause=clause)
    names = device.capacity if selector.failure(driver, device).section == "capacity" else device.attributes
    qualified = sorted(name if "/" in name else f"{driver}/{name}" for name in names)
    published = tuple(sorted(set(map(short_name, qualified))))
    correction = name_correction(selector, cause.missing, qualified)
    return replace(cause, clause=clause, published=published, correction=correction)


def nearest_name(missing: str, published: Collection[str]) -> str | None:
    """All are qualified. Of two with one short name, the one in the domain that was asked for wins."""
    in_domain_last = sorted(published, key=lambda name: name.partition("/")[0] == missing.partition("/")[0])
    by_short_name = {short_name(name): name for name in in_domain_last}
    meant = near_miss(short_name(missing), by_short_name, partial=True)
    return by_short_name[meant] if meant else None


def name_correction(selector: Selector, missing: str, published: Collection[str]) -> Correction | None:
    if (full := nearest_name(missing, published)) is None:
        return None
    right = short_name(full) if full.partition("/")[0] == missing.partition("/")[0] else full
    return Correction(short_name(missing), right, selector.expression, selector.with_name(missing, full))


def literal_correction(selector: Selector, comparison: Comparison, values: Sequence[Scalar]) -> Correction | None:
    by_text = {str(value): value for value in values}
    for literal in comparison.literals:
        # A number near another is no slip, but a number in quotes is.
        meant = near_miss(literal, by_text, partial=True) if isinstance(literal, str) else str(literal)
        if meant in by_text:
            corrected = selector.with_literal(comparison.attribute, literal, by_text[meant])
            return Correction(str(literal), meant, selector.expression, corrected)
    return None


def explain_no_match(cause: NothingMatches, wish: Wish, layout: Layout, everywhere: Sequence[Layout]) -> NothingMatches:
    anywhere = any(other.select(wish.criteria.expressions)[0] for other in everywhere)
    layouts = [layout] if anywhere else everywhere
    passed = wish.class_expressions
    cause = replace(cause, anywhere=anywhere, of_class=any(each.select(passed)[0] for each in layouts))
    for expression, clause in clauses(wish, layout) if cause.of_class else ():
        if not any(each.select((*passed, clause.expression))[0] for each in layouts):
            cause = _at_clause(cause, expression, clause, passed, layouts)
            if cause.values or anywhere:
                return cause
            return replace(cause, correction=_misspelt_name(expression, clause, passed, layouts))
        passed = (*passed, clause.expression)
    return cause


def _misspelt_name(
    expression: str, clause: Selector, passed: tuple[str, ...], layouts: Sequence[Layout]
) -> Correction | None:
    """A selector that fails only on devices in use gives no error, but its mistake is the same."""
    for layout in layouts:
        failing = layout.select(passed)[0] & layout.select((*passed, clause.expression))[1]
        for segment, device in map(layout.locate, bitset.members(failing)):
            driver = segment.listing.driver
            failure = clause.failure(driver, device)
            names = device.capacity if failure.section == "capacity" else device.attributes
            published = [name if "/" in name else f"{driver}/{name}" for name in names]
            selector = compile_selector(expression, layout.gates)
            return name_correction(selector, f"{failure.domain}/{failure.key}", published) if failure.key else None
    return None


def _at_clause(
    cause: NothingMatches, expression: str, clause: Selector, passed: tuple[str, ...], layouts: Sequence[Layout]
) -> NothingMatches:
    comparison = clause.comparison
    if comparison is None:
        return replace(cause, clause=clause.text)
    existing: Counter[Scalar] = Counter()
    for layout in layouts:
        if reached := layout.select(passed)[0]:
            for (_, value), devices in layout.by_value(comparison.attribute).items():
                existing[value] += (devices & reached).bit_count()
    values = [value for value, _ in (+existing).most_common()]
    return replace(
        cause,
        clause=clause.text,
        attribute=comparison.attribute,
        sought=tuple(map(spelled, comparison.literals)),
        values=tuple(map(spelled, values[:_MOST_VALUES])),
        correction=literal_correction(compile_selector(expression, layouts[0].gates), comparison, values),
    )


def spelled(value: Scalar) -> str:
    return f"'{value}'" if isinstance(value, str) else str(value).lower()
