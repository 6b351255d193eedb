"""The small parts that pages are made of. Their look is in static/css/app.css."""

from django import template
from django.template import Context
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

register = template.Library()

_STATES_BY_TONE = {
    "good": ("placed", "finished", "ready", "free", "complete", "admitted", "success"),
    "info": ("running", "allocated", "shared", "info"),
    "warn": ("pending", "unschedulable", "undecided", "tainted", "blocked", "cordoned", "incomplete", "warning"),
    "bad": ("rejected", "error", "failed", "invalid", "unavailable", "not ready"),
}
_TONES = {state: tone for tone, states in _STATES_BY_TONE.items() for state in states}


@register.filter
def tone(state: str) -> str:
    """The class that colours a state. One that is not listed stays grey."""
    return _TONES.get(state.lower(), "")


@register.filter
def number(value: float) -> str:
    return f"{value:,.1f}".removesuffix(".0")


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
    markup = '<span class="usage"><span>{} <span class="muted">/ {} {}</span></span>{}</span>'
    return format_html(markup, number(used), number(total), unit, bar(used, total))


@register.inclusion_tag("components/tile.html")
def tile(
    label: str, used: float, total: float, unit: str, free: float | None = None, href: str = ""
) -> dict[str, object]:
    """Leads with what is free, which taints and counters can make less than what is unused."""
    still_free = max(0, total - used) if free is None else free
    return {"label": label, "used": used, "total": total, "unit": unit, "free": still_free, "href": href}


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name)


@register.simple_tag
def command(text: str) -> SafeString:
    button = '<button class="button quiet small" type="button" data-copy>Copy</button>'
    return format_html('<div class="command"><pre>{}</pre>' + button + "</div>", text)


@register.simple_tag(takes_context=True)
def cluster_tab(context: Context, url_name: str, label: str) -> SafeString:
    current = SafeString(' aria-current="page"' if context.get("tab") == url_name else "")
    return format_html('<a href="{}"{}>{}</a>', reverse(url_name, args=[context["cluster"].name]), current, label)
