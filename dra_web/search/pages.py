"""The page of results, and the list that drops from the header's box as one types."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from allocator.model.errors import InputError
from dra_web.inventory.models import Cluster
from dra_web.pages import find_cluster, render_tab
from dra_web.search.candidates import search_stored

_SUGGESTED, _LISTED = 4, 12  # Of each kind.
_OTHER_CLUSTERS = 8


@require_safe
@vary_on_headers("HX-Target")
def results(request: HttpRequest, cluster: str = "") -> HttpResponse:
    """Outside any cluster, it searches the one that changed last."""
    recent = Cluster.objects.order_by("-updated")
    row = find_cluster(cluster) if cluster else recent.first()
    text = request.GET.get("q", "").strip()
    is_typing = request.headers.get("HX-Target") == "suggestions"
    context: dict[str, object] = {"searched": text}
    try:
        context["found"] = row and search_stored(row, text, _SUGGESTED if is_typing else _LISTED)
    except InputError as error:
        context["problem"] = error.problem
    if is_typing:
        return render(request, "search/suggestions.html", {"cluster": row, **context})
    if row is None:
        return render(request, "search/no_cluster.html")
    others = recent.exclude(pk=row.pk).values_list("name", flat=True)[:_OTHER_CLUSTERS]
    return render_tab(request, "search/results.html", row, "", others=others, **context)
