"""What the views of all pages share."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render

from dra_web.inventory.finding import find_cluster as find_cluster
from dra_web.inventory.models import Cluster

PAGE_SIZE = 50
MOST_SUGGESTIONS = 200  # Names in an input's datalist.


def number_in(text: str) -> int:
    """Returns the id or index that the text spells, or -1, which matches none."""
    return int(text) if text.isdecimal() and len(text) < 19 else -1


def posted(request: HttpRequest) -> QueryDict | None:
    """Returns the data to bind a form to. Unlike `request.POST or None`, it binds an empty submission too."""
    return request.POST if request.method == "POST" else None


def node_suggestions(cluster: Cluster) -> list[str]:
    return list(cluster.nodes.values_list("name", flat=True)[:MOST_SUGGESTIONS])


def page_of(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any], size: int = PAGE_SIZE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def render_tab(request: HttpRequest, template: str, cluster: Cluster, tab: str, **context: object) -> HttpResponse:
    """Renders a template that extends cluster_base.html."""
    return render(request, template, {"cluster": cluster, "tab": tab, **context})
