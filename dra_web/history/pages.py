"""The History tab, one revision's changes, and the line that says how fresh a live cluster is."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from allocator.model.errors import InputError
from dra_web.history.changes import changes_between, count_changes, earlier_revision, with_differences
from dra_web.history.timeline import SPANS, draw_timeline, usage_shifts
from dra_web.pages import PAGE_SIZE, find_cluster, number_in, page_of, render_tab

_REVISIONS_SHOWN = 20


@require_safe
def history(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    if row.past:
        return redirect("history", row.own_name)
    span = request.GET.get("span", "")
    chart, page = draw_timeline(row, SPANS.get(span)), page_of(request, row.revisions.defer("usage"), _REVISIONS_SHOWN)
    context = {"chart": chart, "page": page, "spans": SPANS, "span": span if span in SPANS else ""}
    return render_tab(request, "history/history.html", row, "history", **context)


@require_safe
def changes(request: HttpRequest, cluster: str, revision: int) -> HttpResponse:
    name = find_cluster(cluster).own_name
    row, asked = find_cluster(f"{name}@{revision}"), request.GET.get("since")
    try:
        since = earlier_revision(row, number_in(asked) if asked else None)
    except InputError as error:
        messages.warning(request, f"Revision {error.problem}.")
        since = earlier_revision(row, None)
    text, kind = request.GET.get("q", "").strip(), request.GET.get("kind", "")
    page = Paginator(changes_between(row, since, kind=kind, text=text), PAGE_SIZE).get_page(request.GET.get("page"))
    kinds, verbs = count_changes(row, since)
    context = {
        "since": since,
        "before": f"{name}@{since}",
        "page": page,
        "changes": with_differences(list(page)),
        "verbs": sorted(verbs.items()),
        "kinds": [(each, f"{each} ({count:,})") for each, count in sorted(kinds.items())],
        "earlier": list(row.revisions.filter(number__lt=revision).values_list("number", "created")),
        "later": row.revisions.filter(number__gt=revision).values_list("number", flat=True).last(),
        "shifts": usage_shifts(find_cluster(f"{name}@{since}"), row) if since else [],
    }
    return render_tab(request, "history/changes.html", row, "history", **context)


@require_safe
def freshness(request: HttpRequest, cluster: str) -> HttpResponse:
    """Polled. `shown` is the revision that the page around it has."""
    context = {"cluster": find_cluster(cluster), "shown": number_in(request.GET.get("shown", ""))}
    return render(request, "history/freshness.html", context)
