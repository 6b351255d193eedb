"""Starting a simulation, and what its page shows."""

from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from allocator.analysis.occupancy import view_node
from allocator.scheduling import Options
from dra_web.charts import node_map, placement_steps
from dra_web.pages import find_cluster, page_of
from dra_web.runs.filtersets import VerdictFilter
from dra_web.runs.finding import find_run
from dra_web.runs.headlines import pods_that_fit
from dra_web.runs.inputs import load_run_nodes
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import SIMULATE
from dra_web.runs.models import Run, Verdict
from dra_web.runs.pages.differences import against_origin
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.pages.new_pods import new_pods
from dra_web.runs.pages.starting import refusal_shown
from dra_web.runs.results import load_result

_NODES_OFFERED = 100


@require_POST
def simulate(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    with refusal_shown(request):
        options = Options(**SimulationForm(request.POST).chosen())
        return redirect(start_run(row, SIMULATE, options, author=request.user.get_username()))
    return redirect("cluster", row.name)


def result(request: HttpRequest, run: Run) -> dict[str, object]:
    found = VerdictFilter(request.GET, run.verdicts.all()).qs
    report, new = load_result(run, with_pods=False), new_pods(run)
    groups = [group for group in report.groups if not group.parent]
    if new:
        found = found.order_by(new.first, "position")
        groups.sort(key=lambda group: group.name != new.example.value.group)
    return {
        "report": report,
        "headline": pods_that_fit(run.outcomes.get("placed", 0), sum(run.outcomes.values())),
        "outermost_groups": groups,
        "new_pods": new,
        "page": page_of(request, found),
        "has_placement": _placed(found).exists(),
        **against_origin(run),
    }


def placement(request: HttpRequest, run: int) -> HttpResponse:
    """The map of the node in `?map=`, or else of the one that took most of the pods found.

    It has an address of its own, so that the verdicts never wait for it or for Plotly.
    """
    row = find_run(run, kind=SIMULATE)
    placed = _placed(row.verdicts.all())
    by_node = VerdictFilter(request.GET, placed).qs.values_list("node").annotate(pods=Count("id"))
    busiest = dict(by_node.order_by("-pods", "node")[:_NODES_OFFERED])
    if not busiest:
        raise Http404
    asked = request.GET.get("map", "")
    node = asked if asked and placed.filter(node=asked).exists() else next(iter(busiest))
    steps = placement_steps((verdict.value for verdict in placed.filter(node=node)), node)
    context = {
        "cluster": row.cluster,
        "map_node": node,
        "map_nodes": ({node: len(steps)} | busiest).items(),
        "chart": node_map(view_node(load_run_nodes(row, [node]), node), steps),
    }
    return render(request, "runs/parts/placement.html", context)


def _placed(verdicts: QuerySet[Verdict]) -> QuerySet[Verdict]:
    return verdicts.filter(outcome="placed").exclude(node="")
