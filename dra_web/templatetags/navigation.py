"""The tabs of a cluster: a row of sections, and below it the pages of the section that is open."""

from typing import NamedTuple

from django import template
from django.template import Context
from django.urls import reverse

register = template.Library()

# Each section's pages, by URL name. Its tab opens the first.
SECTIONS = {
    "Overview": {"cluster": "Overview"},
    "Inventory": {
        "nodes": "Nodes",
        "pods": "Pods",
        "groups": "Groups",
        "claims": "Claims",
        "slices": "Slices",
        "topologies": "Node files",
    },
    "What-if": {
        "what-if": "Changes",
        "what-ifs": "Side by side",
        "capacity": "Capacity",
        "scale-up": "Scale-up",
        "compare": "Slice order",
        "assign": "CPU assignment",
        "selector-tester": "Selector tester",
    },
    "Lint": {"lint": "Lint"},
    "Runs": {"runs": "Runs"},
    "History": {"history": "History"},
}


class Tab(NamedTuple):
    label: str
    url: str
    is_current: bool
    hint: str = ""


@register.inclusion_tag("components/cluster_tabs.html", takes_context=True)
def cluster_tabs(context: Context) -> dict[str, object]:
    """Marks the page itself if it has a tab, and otherwise the one that the context's `tab` names."""
    own = context["request"].resolver_match.url_name
    current = own if any(own in pages for pages in SECTIONS.values()) else context.get("tab")

    def url(name: str) -> str:
        return reverse(name, args=[context["cluster"].name])

    sections, inner = [], []
    for label, pages in SECTIONS.items():
        hint = ", ".join(pages.values()) if len(pages) > 1 else ""
        sections.append(Tab(label, url(next(iter(pages))), current in pages, hint))
        if hint and current in pages:
            inner = [Tab(title, url(name), name == current) for name, title in pages.items()]
    return {"sections": sections, "pages": inner, "upload": Tab("Upload", url("upload"), current == "upload")}
