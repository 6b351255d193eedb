"""The parts of a scale-up plan."""

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from allocator.analysis.scaling.plan import LimitUse, amount_in

register = template.Library()
_SOURCES = {"dra": "slices", "hami": "HAMi", "extended": "extended resources"}


@register.filter
def amount(number: int | str, unit: str) -> str:
    """A policy may spell one as text, such as 2Ti."""
    return number if isinstance(number, str) else amount_in(unit, number)


@register.filter
def source_names(sources: tuple[str, ...]) -> str:
    return "from " + " and ".join(_SOURCES[source] for source in sources)


@register.simple_tag
def limit_bar(use: LimitUse) -> SafeString:
    """What is used, then what the plan adds, on a track as long as the maximum."""
    if use.max is None:
        return SafeString("")
    whole = max(use.max, use.after) or 1
    markup = '<span class="limit-bar" aria-hidden="true"><i style="width: {}%"></i><i style="width: {}%"></i></span>'
    return format_html(markup, f"{100 * use.used / whole:.1f}", f"{100 * (use.after - use.used) / whole:.1f}")
