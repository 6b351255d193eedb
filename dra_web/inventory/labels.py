"""Label selectors as kubectl's `-l` takes them, such as `rack=a,tier in (gpu, nic),!spare`."""

import re
from functools import lru_cache

from django.db.models import QuerySet

from allocator.model.errors import InputError
from allocator.model.selectors import LabelSelector, Requirement
from dra_web.database import json_text
from dra_web.inventory.models import Node

MAX_SELECTOR_LENGTH = 1000
MAX_REQUIREMENTS = 32

_KEY = r"(?P<key>[A-Za-z0-9][\w./-]*)"
_BY_EQUALITY = re.compile(rf"{_KEY}\s*(?P<sign>==?|!=)\s*(?P<values>[\w.-]*)", re.ASCII)
_BY_SET = re.compile(rf"{_KEY}\s+(?P<sign>in|notin)\s*\((?P<values>[\w.,\s-]*)\)", re.ASCII)
_BY_PRESENCE = re.compile(rf"(?P<sign>!?)\s*{_KEY}", re.ASCII)


def _requirement(text: str) -> Requirement:
    if found := _BY_EQUALITY.fullmatch(text) or _BY_SET.fullmatch(text):
        values = tuple(sorted(value.strip() for value in found["values"].split(",")))
        return Requirement(found["key"], "NotIn" if found["sign"] in ("!=", "notin") else "In", values)
    if found := _BY_PRESENCE.fullmatch(text):
        return Requirement(found["key"], "DoesNotExist" if found["sign"] else "Exists")
    raise InputError(f"{text[:80]!r} is not like key=value, key!=value, key in (a,b), key or !key", field="selector")


@lru_cache(maxsize=256)
def parse_selector(text: str) -> LabelSelector:
    if len(text) > MAX_SELECTOR_LENGTH:
        raise InputError(f"it is longer than the limit of {MAX_SELECTOR_LENGTH} characters", field="selector")
    parts = re.split(r",(?![^(]*\))", text)
    if len(parts) > MAX_REQUIREMENTS:
        raise InputError(f"it has more than the limit of {MAX_REQUIREMENTS} requirements", field="selector")
    return LabelSelector(match_expressions=tuple(sorted((_requirement(part.strip()) for part in parts), key=repr)))


def matching_nodes(nodes: QuerySet[Node], selector: str) -> QuerySet[Node]:
    for number, requirement in enumerate(parse_selector(selector).match_expressions):
        label = f"label{number}"
        nodes = nodes.alias(**{label: json_text("labels", requirement.key)})
        lookups: dict[str, object] = {f"{label}__isnull": False}
        if requirement.values:
            lookups[f"{label}__in"] = requirement.values
        nodes = nodes.filter(**lookups) if requirement.operator in ("In", "Exists") else nodes.exclude(**lookups)
    return nodes
