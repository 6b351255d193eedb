"""The parts of a finding's `Kind/key`."""

from django import template

register = template.Library()


@register.filter
def kind_of(name: str) -> str:
    return name.partition("/")[0]


@register.filter
def key_of(name: str) -> str:
    return name.partition("/")[2]
