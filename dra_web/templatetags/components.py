"""The small parts that pages are made of. Their look is in static/css/app.css."""

import re
import shlex

from django import template
from django.http import QueryDict
from django.template import Context
from django.templatetags.static import static
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString

from allocator.analysis.occupancy import TypeUsage
from dra_web.charts.wording import decimal

register = template.Library()
register.filter("number", decimal)

_STATES_BY_TONE = {
    "good": (
        *("placed", "finished", "ready", "free", "complete", "admitted", "success", "active", "uploaded", "live"),
        *("added", "now placed"),
    ),
    "info": ("running", "allocated", "shared", "bound", "info", "ran", "changed", "moved", "on other devices"),
    "warn": (
        *("pending", "unschedulable", "undecided", "tainted", "blocked", "cordoned", "incomplete", "warning"),
        "not live",
    ),
    "bad": ("rejected", "error", "failed", "invalid", "unavailable", "not ready", "deleted", "no longer placed"),
}
_TONES = {state: tone for tone, states in _STATES_BY_TONE.items() for state in states}
_LINKED_FILTERS = ("name", "namespace", "node", "selector", "driver", "pool", "code")
_OUT_OF_REACH = {
    "stranded": "Held by nobody, but nothing fits there because of how the rest of its card is used.",
    "unavailable": "Tainted, unhealthy, in an incomplete or invalid pool, or on a node that takes no pods.",
}


@register.filter
def tone(state: str) -> str:
    """The class that colours a state. One that is not listed stays grey."""
    return _TONES.get(state.lower(), "")


@register.simple_tag
def badge(state: str, label: str = "") -> SafeString:
    return format_html('<span class="badge {}">{}</span>', tone(state), label or state.capitalize())


def _percent(part: float, total: float) -> int:
    return min(100, round(100 * part / total)) if total else 0


@register.simple_tag
def bar(used: float, total: float, out_of_reach: float = 0) -> SafeString:
    """What is used, then hatched what is neither used nor free."""
    spans = format_html('<span style="width: {}%"></span>', _percent(used, total))
    if out_of_reach:
        spans += format_html('<span class="hatched" style="width: {}%"></span>', _percent(out_of_reach, total))
    return format_html('<span class="bar" aria-hidden="true">{}</span>', spans)


@register.simple_tag
def usage(used: float, total: float, unit: str = "", out_of_reach: float = 0) -> SafeString:
    """For a table cell: "used / total" over a thin bar."""
    markup = '<span class="usage"><span title="{}">{} <span class="muted">/ {} {}</span></span>{}</span>'
    return format_html(markup, unit, decimal(used), decimal(total), unit, bar(used, total, out_of_reach))


@register.simple_tag
def out_of_reach(usage: TypeUsage) -> SafeString:
    """Why used and free do not add up to the total."""
    amounts = {"stranded": usage.stranded, "unavailable": usage.unavailable}
    parts = ((_OUT_OF_REACH[word], decimal(amount), word) for word, amount in amounts.items() if amount >= 0.05)
    return format_html_join(" ", '<span class="term" title="{}">{} {}</span>', parts)


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.filter
def breakable(text: str) -> SafeString:
    """A long name or path that wraps at its punctuation rather than within a word."""
    return SafeString(re.sub("[,/:=]", r"\g<0><wbr>", escape(text)))


@register.simple_tag
def command(text: str) -> SafeString:
    button = '<button class="button quiet small" type="button" data-copy>Copy</button>'
    return format_html(
        '<div class="command"><pre>{}</pre>' + button + "</div>", SafeString(escape(text).replace(",", ",<wbr>"))
    )


@register.simple_tag
def configz_command(node: str | None) -> SafeString:
    """The command that saves a node's kubelet configuration."""
    path = f"/api/v1/nodes/{node or 'NODE'}/proxy/configz"
    return command(f"kubectl get --raw {shlex.quote(path)} > configz.json")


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
def sort_header(context: Context, label: str, field: str, *, is_number: bool = False) -> SafeString:
    """A column's heading that sorts by it. For numbers, the first click puts the largest on top."""
    query = _query_without(context, "page")
    order = {field: "ascending", f"-{field}": "descending"}.get(query.get("ordering", ""), "none")
    descends_next = is_number if order == "none" else order == "ascending"
    query["ordering"] = f"-{field}" if descends_next else field
    markup = '<th scope="col" class="{}" aria-sort="{}"><a href="?{}#results">{}</a></th>'
    return format_html(markup, "number" if is_number else "", order, query.urlencode(), label)
