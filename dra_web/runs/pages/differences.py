"""Two simulations side by side."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from dra_web.pages import number_in, page_of, render_tab
from dra_web.runs.kinds import SIMULATE
from dra_web.runs.models import Run, Status
from dra_web.runs.results import run_difference

_RUNS_OFFERED = 50


def _simulations() -> QuerySet[Run]:
    return Run.objects.filter(kind=SIMULATE, status=Status.FINISHED).select_related("cluster")


def against_origin(run: Run) -> dict[str, object]:
    """Returns what runs/parts/what_if.html needs to say what a what-if changed."""
    origin = _simulations().filter(pk=run.origin_id).first() if run.origin_id else None
    return {"difference": run_difference(origin, run)} if origin else {}


def _likely_partner(run: Run, others: QuerySet[Run]) -> Run | None:
    """Returns the run's origin, or else the simulation before it, or else the newest."""
    origin = others.filter(pk=run.origin_id).first() if run.origin_id else None
    return origin or others.filter(pk__lt=run.pk).first() or others.first()


def differences(request: HttpRequest, run: int) -> HttpResponse:
    after = get_object_or_404(_simulations(), pk=run)
    others = _simulations().filter(cluster=after.cluster).exclude(pk=after.pk)
    asked = request.GET.get("with")
    before = get_object_or_404(_simulations(), pk=number_in(asked)) if asked else _likely_partner(after, others)
    context = _compared(request, before, after, others) if before else {}
    return render_tab(request, "runs/differences.html", after.cluster, "runs", run=after, **context)


def _compared(request: HttpRequest, before: Run, after: Run, others: QuerySet[Run]) -> dict[str, object]:
    found, change = run_difference(before, after), request.GET.get("change")
    return {
        "before": before,
        "sides": (before, after),
        "difference": found,
        "page": page_of(request, [pod for pod in found.pods if not change or pod.change == change]),
        "others": dict.fromkeys([*others[:_RUNS_OFFERED], before]),
    }
