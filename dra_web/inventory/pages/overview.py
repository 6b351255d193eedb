"""A cluster's front page."""

from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse

from dra_web.inventory.pages.lists import node_list
from dra_web.pages import find_cluster, render_tab
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.models import Run, Status, Verdict
from dra_web.runs.pages.forms import SimulationForm

_MOST_OF_ONE_CAUSE = 4
_NODES_SHOWN = 10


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
    """The pods that do not fit, each with the number of others that it stands for.

    The first pod stands for those that say the same, and for all of a cause if they are many, so that no cause crowds
    out another.
    """
    stuck = run.verdicts.exclude(outcome="placed")
    causes = stuck.order_by().values("code").annotate(first=Min("position"), pods=Count("id"))
    others, listed_codes = {}, []
    for cause in causes:
        if cause["pods"] > _MOST_OF_ONE_CAUSE:
            others[cause["first"]] = cause["pods"] - 1
        else:
            listed_codes.append(cause["code"])
    alike: dict[str, list[Verdict]] = {}
    for verdict in stuck.filter(Q(position__in=others) | Q(code__in=listed_codes)):
        alike.setdefault(verdict.message, []).append(verdict)
    return [(first, others.get(first.position, len(rest))) for first, *rest in alike.values()]
