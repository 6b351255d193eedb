"""Finds nodes, pods, claims and devices by a few words, and says who holds each device."""

from allocator.analysis.search.devices import may_share_a_match
from allocator.analysis.search.finding import search
from allocator.analysis.search.query import Query, Word, parse_query
from allocator.analysis.search.values import DeviceHit, DeviceHolder, Found, ObjectHit

__all__ = [
    "DeviceHit",
    "DeviceHolder",
    "Found",
    "ObjectHit",
    "Query",
    "Word",
    "may_share_a_match",
    "parse_query",
    "search",
]
