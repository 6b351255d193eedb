"""The History tab, one revision's changes, and the line that says how fresh a live cluster is."""

from collections import Counter
from typing import NamedTuple

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from allocator.model.errors import InputError
from dra_web.charts.wording import decimal
from dra_web.history.changes import changes_between, described, earlier_revision
from dra_web.history.timeline import SPANS, draw_timeline
from dra_web.inventory.models import Cluster
from dra_web.pages import PAGE_SIZE, find_cluster, number_in, page_of, render_tab

_REVISIONS_SHOWN = 20


class Shift(NamedTuple):
    """Of one device type, between two revisions."""

    type: str
    used: float
    total: int
    before: str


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
    every = changes_between(row, since)
    page = Paginator(changes_between(row, since, kind=kind, text=text), PAGE_SIZE).get_page(request.GET.get("page"))
    kept = list(row.revisions.values_list("number", "created"))
    context = {
        "since": since,
        "before": f"{name}@{since}",
        "page": page,
        "changes": described(list(page)),
        "verbs": sorted(Counter(change.verb for change in every).items()),
        "kinds": [(each, f"{each} ({count:,})") for each, count in Counter(change.kind for change in every).items()],
        "earlier": [each for each in kept if each[0] < revision],
        "later": min((number for number, _created in kept if number > revision), default=0),
        "shifts": _shifts(find_cluster(f"{name}@{since}"), row) if since else [],
    }
    return render_tab(request, "history/changes.html", row, "history", **context)


def _shifts(before: Cluster, after: Cluster) -> list[Shift]:
    old, new = ({usage.type: (usage.used, usage.total) for usage in each.types} for each in (before, after))
    shifts = []
    for name in new | old:
        (used, total), (was_used, was_total) = new.get(name, (0, 0)), old.get(name, (0, 0))
        if (used, total) != (was_used, was_total):
            shifts.append(Shift(name, used, total, f"{decimal(was_used)} / {decimal(was_total)}"))
    return shifts


@require_safe
def freshness(request: HttpRequest, cluster: str) -> HttpResponse:
    """Polled. `shown` is the revision that the page around it has."""
    context = {"cluster": find_cluster(cluster), "shown": number_in(request.GET.get("shown", ""))}
    return render(request, "history/freshness.html", context)
