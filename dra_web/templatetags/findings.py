"""The parts of a finding's `Kind/key`."""

from django import template
from django.urls import reverse

register = template.Library()

_PAGES = {"Node": "node", "Pod": "pod"}
_LISTS = {"ResourceClaim": "claims", "ResourceSlice": "slices"}


@register.filter
def kind_of(name: str) -> str:
    return name.partition("/")[0]


@register.filter
def key_of(name: str) -> str:
    return name.partition("/")[2]


@register.simple_tag(takes_context=True)
def address_of(context: template.Context, name: str) -> str:
    """Empty for a kind that no page shows."""
    cluster, kind, key = context["cluster"].name, kind_of(name), key_of(name)
    if kind in _PAGES:
        return reverse(_PAGES[kind], args=[cluster, key])
    return reverse(_LISTS[kind], args=[cluster], query={"q": key}) if kind in _LISTS else ""
