"""A cluster's front page."""

from django.db.models import Count, Min
from django.http import HttpRequest, HttpResponse

from dra_web.inventory.pages.lists import node_list
from dra_web.pages import find_cluster, render_tab
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.models import Run, Status, Verdict
from dra_web.runs.pages.forms import SimulationForm

_STUCK_PODS_SHOWN = 15
_NODES_SHOWN = 15


def overview(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    baseline = ensure_baseline(row)
    return render_tab(
        request,
        "inventory/overview.html",
        row,
        "cluster",
        baseline=baseline,
        stuck=_stuck_pods(baseline) if baseline and baseline.status == Status.FINISHED else (),
        options=SimulationForm(),
        **node_list(request, row, _NODES_SHOWN),
    )


def _stuck_pods(run: Run) -> list[tuple[Verdict, int]]:
    """If there are many, one for each cause, with the number of others, so that no cause crowds out another."""
    stuck = run.verdicts.exclude(outcome="placed")
    if sum(run.outcomes.values()) - run.outcomes.get("placed", 0) <= _STUCK_PODS_SHOWN:
        return [(verdict, 0) for verdict in stuck]
    causes = stuck.order_by().values("code").annotate(first=Min("position"), pods=Count("id"))
    others = {cause["first"]: cause["pods"] - 1 for cause in causes}
    return [(verdict, others[verdict.position]) for verdict in stuck.filter(position__in=others)]
