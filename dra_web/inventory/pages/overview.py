"""A cluster's front page. The heatmap has an address of its own, so that the rest never waits for it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from dra_web.charts import fleet_measures
from dra_web.inventory.pages.fleet import draw_fleet
from dra_web.inventory.pages.lists import node_list
from dra_web.pages import find_cluster, render_tab
from dra_web.runs.jobs import ensure_baseline
from dra_web.runs.models import Status
from dra_web.runs.pages.forms import SimulationForm

_STUCK_PODS_SHOWN = 12
_NODES_SHOWN = 15


def overview(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    baseline = ensure_baseline(row)
    is_explained = baseline and baseline.status == Status.FINISHED
    return render_tab(
        request,
        "inventory/overview.html",
        row,
        "cluster",
        baseline=baseline,
        stuck=baseline.verdicts.exclude(outcome="placed")[:_STUCK_PODS_SHOWN] if baseline and is_explained else (),
        options=SimulationForm(),
        **node_list(request, row, _NODES_SHOWN),
    )


def fleet(request: HttpRequest, cluster: str) -> HttpResponse:
    row, measure = find_cluster(cluster), request.GET.get("measure", "")
    drawn = draw_fleet(row, request.GET.get("group"), measure)
    context = {"cluster": row, "fleet": drawn, "measure": measure, "measures": fleet_measures(row.types)}
    return render(request, "inventory/parts/fleet.html", context)
