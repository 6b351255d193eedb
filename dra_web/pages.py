"""What the views of all pages share."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dra_web.inventory.finding import find_cluster as find_cluster
from dra_web.inventory.models import Cluster

PAGE_SIZE = 50


def number_in(text: str) -> int:
    """-1, which no row or place has, unless the text is a plain number."""
    return int(text) if text.isdecimal() and len(text) < 19 else -1


def page_of(request: HttpRequest, rows: QuerySet[Any], size: int = PAGE_SIZE) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def render_tab(request: HttpRequest, template: str, cluster: Cluster, tab: str, **context: object) -> HttpResponse:
    """Renders a template that extends cluster_base.html."""
    return render(request, template, {"cluster": cluster, "tab": tab, **context})
