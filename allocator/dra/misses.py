"""What a selector that fails or matches nothing was looking for, and what exists instead."""

from collections import Counter
from collections.abc import Collection, Sequence
from difflib import get_close_matches

from msgspec.structs import replace

from allocator.cel import Selector, compile_selector
from allocator.dra.causes import Correction, NothingMatches, SelectorFails, short_name
from allocator.dra.funnel import clauses
from allocator.dra.layout import Layout
from allocator.dra.wishes import Wish
from allocator.model import bitset
from allocator.model.slices import Scalar

_MOST_VALUES = 20


def near_miss(wrong: str, known: Collection[str]) -> str | None:
    """The known text that differs only in case, or contains it, or is spelled most like it."""
    folded = {text.casefold(): text for text in known}
    sought = wrong.casefold()
    containing = sorted((text for text in folded if sought and sought in text), key=len)
    close = containing or get_close_matches(sought, folded, 1, cutoff=0.8)
    return folded[close[0]] if close else None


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
    # Of two with one short name, the one in the domain that was asked for wins.
    in_domain_last = sorted(qualified, key=lambda name: name.partition("/")[0] == cause.missing.partition("/")[0])
    by_short_name = {short_name(name): name for name in in_domain_last}
    correction = None
    if meant := near_miss(short_name(cause.missing), by_short_name):
        full = by_short_name[meant]
        right = meant if full.partition("/")[0] == cause.missing.partition("/")[0] else full
        correction = Correction(
            short_name(cause.missing), right, cause.expression, selector.with_name(cause.missing, full)
        )
    return replace(cause, clause=clause, published=tuple(sorted(by_short_name)), correction=correction)


def explain_no_match(cause: NothingMatches, wish: Wish, layout: Layout, everywhere: Sequence[Layout]) -> NothingMatches:
    anywhere = any(other.select(wish.criteria.expressions)[0] for other in everywhere)
    layouts = [layout] if anywhere else everywhere
    passed = wish.class_expressions
    cause = replace(cause, anywhere=anywhere, of_class=any(each.select(passed)[0] for each in layouts))
    for expression, clause in clauses(wish, layout) if cause.of_class else ():
        if not any(each.select((*passed, clause.expression))[0] for each in layouts):
            return _at_clause(cause, expression, clause, passed, layouts)
        passed = (*passed, clause.expression)
    return cause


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
    correction = None
    by_text = {str(value): value for value in values}
    for literal in comparison.literals:
        # A number near another is no slip, but a number in quotes is.
        meant = near_miss(literal, by_text) if isinstance(literal, str) else str(literal)
        if meant in by_text and correction is None:
            selector = compile_selector(expression, layouts[0].gates)
            corrected = selector.with_literal(comparison.attribute, literal, by_text[meant])
            correction = Correction(str(literal), meant, expression, corrected)
    return replace(
        cause,
        clause=clause.text,
        attribute=comparison.attribute,
        sought=tuple(map(_spelled, comparison.literals)),
        values=tuple(map(_spelled, values[:_MOST_VALUES])),
        correction=correction,
    )


def _spelled(value: Scalar) -> str:
    return f"'{value}'" if isinstance(value, str) else str(value).lower()
