"""The Groups page: each group of a run, and the topology that it is placed in."""

from itertools import chain
from urllib.parse import quote, urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from allocator.model.levels import HOSTNAME, noun_of
from allocator.model.report import GroupResult
from dra_web.charts import fleet_measures
from dra_web.charts.hierarchy import Place, deepest_level, hierarchy_map
from dra_web.inventory.models import Cluster
from dra_web.pages import find_cluster, page_of, render_tab
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.finding import run_in_query
from dra_web.runs.kinds import SIMULATE
from dra_web.runs.models import Run
from dra_web.runs.pages.differences import against_origin
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.places import place_tree, with_nodes
from dra_web.runs.results import load_result

_GROUPS_SHOWN = 10
_DOMAINS_SHOWN = 8


def groups(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    run = _run(request, row)
    results = _results(run)
    chosen = _chosen(request, results)
    outermost = [group for group in results if not group.parent]
    return render_tab(
        request,
        "runs/groups.html",
        row,
        "groups",
        run=run,
        page=page_of(request, outermost, _GROUPS_SHOWN),
        group=chosen,
        inner=[group for group in results if chosen and group.parent == chosen.name],
        domains=chosen.domains[:_DOMAINS_SHOWN] if chosen else (),
        wanted=chosen and (chosen.members if chosen.nodes else chosen.minimum),
        options=SimulationForm(),
        **(against_origin(run) if run and run.is_finished else {}),
    )


def hierarchy(request: HttpRequest, cluster: str) -> HttpResponse:
    """The figure has an address of its own, so that the rest never waits for it. Each `?in=` opens a domain."""
    row, measure = find_cluster(cluster), request.GET.get("measure", "")
    run = _run(request, row)
    results = _results(run)
    chosen = _chosen(request, results)
    revision = run.revision if run and results else row.revision
    trail = place_tree(row, revision, chosen.level if chosen else "").trail(request.GET.getlist("in"))
    shown = with_nodes(row, revision, trail[-1])
    query = {name: value for name, value in request.GET.items() if name != "in"}
    node_list = reverse("nodes", args=[row.name])  # Reversing for each node is slow.

    def url_of(place: Place) -> str:
        if place.level == HOSTNAME:
            return f"{node_list}{quote(place.name)}/"
        return f"?{urlencode(query | {'in': place.path}, doseq=True)}#hierarchy"

    context = {
        "cluster": row,
        "chart": hierarchy_map(shown, results, chosen, measure, url_of),
        "trail": [(place.title if place.path else "All", url_of(place)) for place in trail],
        "levels": [noun_of(label) for label in (*trail[0].levels, HOSTNAME)],
        "cell_noun": noun_of(level) if (level := deepest_level(shown)) != HOSTNAME else "",
        "left_out": len(shown.nodes) - sum(len(child.nodes) for child in shown.children),
        "measure": measure,
        "measures": fleet_measures(row.types),
    }
    return render(request, "runs/parts/hierarchy.html", context)


def _run(request: HttpRequest, cluster: Cluster) -> Run | None:
    return run_in_query(request, "run", cluster, [SIMULATE]) or ensure_baseline(cluster)


def _results(run: Run | None) -> list[GroupResult]:
    return load_result(run, with_pods=False).groups if run and run.is_finished else []


def _chosen(request: HttpRequest, results: list[GroupResult]) -> GroupResult | None:
    """Returns the group asked for, or else the first that needs attention."""
    asked = (group for group in results if group.name == request.GET.get("group"))
    by_need = sorted(results, key=lambda group: (group.outcome == "placed", not group.arrivals))
    return next(chain(asked, by_need), None)
