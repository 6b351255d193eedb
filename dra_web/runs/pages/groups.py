"""The Groups page: each group of a run, and the topology that it is placed in."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from allocator.model.levels import noun_of
from allocator.model.report import GroupResult
from dra_web.charts import fleet_measures
from dra_web.charts.hierarchy import Place, hierarchy_map
from dra_web.inventory.models import Cluster
from dra_web.inventory.pages.places import place_tree
from dra_web.pages import find_cluster, page_of, render_tab
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.kinds import SIMULATE
from dra_web.runs.models import Run
from dra_web.runs.pages.finding import run_in_query
from dra_web.runs.pages.forms import SimulationForm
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
    )


def hierarchy(request: HttpRequest, cluster: str) -> HttpResponse:
    """The figure has an address of its own, so that the rest never waits for it."""
    row, measure = find_cluster(cluster), request.GET.get("measure", "")
    results = _results(_run(request, row))
    chosen = _chosen(request, results)
    trail = [place_tree(row, chosen.level if chosen else "")]
    for value in request.GET.getlist("in"):
        if (inner := next((each for each in trail[-1].children if each.name == value and each.children), None)) is None:
            break
        trail.append(inner)
    kept = request.GET.copy()
    kept.pop("in", None)
    chart = hierarchy_map(trail[-1], results, chosen, measure, f"?{kept.urlencode()}&")
    context = {
        "cluster": row,
        "chart": chart,
        "trail": [(place.title if place.path else "All", f"?{kept.urlencode()}&{place.url}") for place in trail],
        "levels": _nouns(trail[0]),
        "measure": measure,
        "measures": fleet_measures(row.types),
    }
    return render(request, "runs/parts/hierarchy.html", context)


def _nouns(place: Place) -> list[str]:
    return [noun_of(place.children[0].level), *_nouns(place.children[0])] if place.children else []


def _run(request: HttpRequest, cluster: Cluster) -> Run | None:
    return run_in_query(request, "run", cluster, [SIMULATE]) or ensure_baseline(cluster)


def _results(run: Run | None) -> list[GroupResult]:
    return load_result(run, with_pods=False).groups if run and run.is_finished else []


def _chosen(request: HttpRequest, results: list[GroupResult]) -> GroupResult | None:
    """Returns the group asked for, or else the first that needs attention."""
    asked = (group for group in results if group.name == request.GET.get("group"))
    troubled = (group for group in results if group.outcome != "placed" or group.arrivals)
    return next(asked, None) or next(troubled, None) or next(iter(results), None)
