"""The small parts that pages are made of. Their look is in static/css/app.css."""

from django import template
from django.http import QueryDict
from django.template import Context
from django.templatetags.static import static
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString

from dra_web.charts.wording import decimal

register = template.Library()
register.filter("number", decimal)

_STATES_BY_TONE = {
    "good": ("placed", "finished", "ready", "free", "complete", "admitted", "success", "active", "uploaded", "live"),
    "info": ("running", "allocated", "shared", "bound", "info", "ran"),
    "warn": ("pending", "unschedulable", "undecided", "tainted", "blocked", "cordoned", "incomplete", "warning"),
    "bad": ("rejected", "error", "failed", "invalid", "unavailable", "not ready", "deleted"),
}
_LINKED_FILTERS = ("name", "namespace", "node", "selector", "driver", "pool", "code")
_CHANGES = {"added": "good", "changed": "info", "not live": "warn"}
_CHANGES |= {"now placed": "good", "no longer placed": "bad", "moved": "info", "other devices": "info"}
_TONES = {state: tone for tone, states in _STATES_BY_TONE.items() for state in states} | _CHANGES


@register.filter
def tone(state: str) -> str:
    """The class that colours a state. One that is not listed stays grey."""
    return _TONES.get(state.lower(), "")


@register.simple_tag
def badge(state: str, label: str = "") -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone(state), label or state.capitalize())


@register.simple_tag
def bar(used: float, total: float) -> SafeString:
    percent = min(100, round(100 * used / total)) if total else 0
    return format_html('<span class="bar" aria-hidden="true"><span style="width: {}%"></span></span>', percent)


@register.simple_tag
def usage(used: float, total: float, unit: str = "") -> SafeString:
    """For a table cell: "used / total" over a thin bar."""
    markup = '<span class="usage"><span title="{}">{} <span class="muted">/ {} {}</span></span>{}</span>'
    return format_html(markup, unit, decimal(used), decimal(total), unit, bar(used, total))


@register.inclusion_tag("components/tile.html")
def tile(
    label: str, used: float, total: float, unit: str, free: float | None = None, href: str = "", note: str = ""
) -> dict[str, object]:
    """Leads with what is free, which taints and counters can make less than what is unused."""
    still_free = max(0, total - used) if free is None else free
    if total >= 1000:  # Parts of a card no longer matter.
        used, still_free = round(used), int(still_free)
    return {"label": label, "used": used, "total": total, "unit": unit, "free": still_free, "href": href, "note": note}


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.simple_tag
def command(text: str) -> SafeString:
    button = '<button class="button quiet small" type="button" data-copy>Copy</button>'
    breakable = SafeString(escape(text).replace(",", ",<wbr>"))
    return format_html('<div class="command"><pre>{}</pre>' + button + "</div>", breakable)


def _query_without(context: Context, *names: str) -> QueryDict:
    query: QueryDict = context["request"].GET.copy()
    for name in names:
        query.pop(name, None)
    return query


@register.simple_tag(takes_context=True)
def linked_filters(context: Context) -> SafeString:
    """The filters that a link set and no control shows, each with a way to take it off."""
    given = context["request"].GET
    markup = '<a class="button small filter" href="?{}" title="Take this filter off"><span>{}: {}</span>{}</a>'
    names = [name for name in _LINKED_FILTERS if given.get(name)]
    parts = ((_query_without(context, name, "page").urlencode(), name, given[name], icon("close")) for name in names)
    return format_html_join("", markup, parts)


@register.simple_tag(takes_context=True)
def sort_header(context: Context, label: str, field: str, first: str = "") -> SafeString:
    """A column's heading that sorts by it. With `first="-"`, the first click puts the largest on top."""
    query = _query_without(context, "page")
    order = {field: "ascending", f"-{field}": "descending"}.get(query.get("ordering", ""), "none")
    query["ordering"] = {"ascending": "-", "descending": "", "none": first}[order] + field
    return format_html(
        '<th scope="col" aria-sort="{}"><a href="?{}#results">{}</a></th>', order, query.urlencode(), label
    )
