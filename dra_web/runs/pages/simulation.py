"""Starting a simulation, and what its page shows."""

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from allocator.analysis.occupancy import view_node
from allocator.model.errors import InputError
from dra_web.charts import node_map, placement_steps
from dra_web.pages import find_cluster, page_of
from dra_web.runs.filtersets import VerdictFilter
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import SIMULATE
from dra_web.runs.models import Run, Verdict
from dra_web.runs.pages.differences import against_origin
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.results import load_result
from dra_web.runs.what_ifs import load_run_nodes

_NODES_OFFERED = 100


@require_POST
def simulate(request: HttpRequest, cluster: str) -> HttpResponse:
    row, form = find_cluster(cluster), SimulationForm(request.POST)
    try:
        if not form.is_valid():
            name, problems = next(iter(form.errors.items()))
            raise InputError(str(problems[0]).rstrip("."), field=name)
        run = start_run(row, SIMULATE, form.options(), author=request.user.get_username())
    except InputError as error:
        messages.error(request, f"The run was not started: {error}.")
        return redirect("cluster", row.name)
    return redirect("run", run.pk)


def result(request: HttpRequest, run: Run) -> dict[str, object]:
    found = VerdictFilter(request.GET, run.verdicts.all()).qs
    report = load_result(run, with_pods=False)
    return {
        "report": report,
        "outermost_groups": [group for group in report.groups if not group.parent],
        "page": page_of(request, found),
        **against_origin(run),
        **_placement(run, found, request.GET.get("map", "")),
    }


def _placement(run: Run, found: QuerySet[Verdict], node: str) -> dict[str, object]:
    """On the node asked for, or else on the one that took most of the pods found."""
    placed = run.verdicts.filter(outcome="placed").exclude(node="")
    by_node = (found & placed).values_list("node").annotate(pods=Count("id"))
    busiest = dict(by_node.order_by("-pods", "node")[:_NODES_OFFERED])
    if not busiest:
        return {}
    node = node if node and placed.filter(node=node).exists() else next(iter(busiest))
    steps = placement_steps((verdict.value for verdict in placed.filter(node=node)), node)
    view = view_node(load_run_nodes(run, [node]), node)
    return {"map_node": node, "map_nodes": ({node: len(steps)} | busiest).items(), "chart": node_map(view, steps)}
