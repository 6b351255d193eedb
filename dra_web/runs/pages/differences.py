"""Two simulations side by side."""

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from dra_web.pages import PAGE_SIZE, number_in, render_tab
from dra_web.runs.downloads import run_difference
from dra_web.runs.kinds import SIMULATE
from dra_web.runs.models import Run, Status

_RUNS_OFFERED = 50


def _simulations() -> QuerySet[Run]:
    return Run.objects.filter(kind=SIMULATE, status=Status.FINISHED).select_related("cluster")


def against_origin(run: Run) -> dict[str, object]:
    """What runs/parts/what_if.html needs to say what a what-if changed."""
    origin = _simulations().filter(pk=run.origin_id).first() if run.origin_id else None
    return {"difference": run_difference(origin, run)} if origin else {}


def differences(request: HttpRequest, run: int) -> HttpResponse:
    after = get_object_or_404(_simulations(), pk=run)
    others = _simulations().filter(cluster=after.cluster).exclude(pk=after.pk)
    asked = request.GET.get("with", "")
    if asked:
        before: Run | None = get_object_or_404(_simulations(), pk=number_in(asked))
    else:
        before = (
            others.filter(pk=after.origin_id or 0).first() or others.filter(pk__lt=after.pk).first() or others.first()
        )
    context: dict[str, object] = {}
    if before:
        found, change = run_difference(before, after), request.GET.get("change")
        pods = [pod for pod in found.pods if not change or pod.change == change]
        page = Paginator(pods, PAGE_SIZE).get_page(request.GET.get("page"))
        offered = dict.fromkeys([*others[:_RUNS_OFFERED], before])
        context = {"before": before, "difference": found, "page": page, "others": offered, "sides": (before, after)}
    return render_tab(request, "runs/differences.html", after.cluster, "runs", run=after, **context)
