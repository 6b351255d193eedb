"""The list of runs, and the page that follows a run of any kind to its result."""

import json
import shlex
from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseStopPolling, trigger_client_event

from allocator.model.errors import InputError
from dra_web.lint import findings
from dra_web.pages import find_cluster, page_of, render_tab
from dra_web.runs.downloads import DOWNLOADS
from dra_web.runs.filtersets import RunFilter
from dra_web.runs.jobs import cancel_run, start_run
from dra_web.runs.kinds import ASSIGN, CAPACITY, COMPARE, IMPORT, KINDS, LINT, SCALE_UP, SIMULATE, WHAT_IFS
from dra_web.runs.models import Run, Status
from dra_web.runs.pages import assignment, comparison, simulation, what_if
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.results import load_result
from dra_web.scaling import pages as scaling


def _imported(request: HttpRequest, run: Run) -> dict[str, object]:
    return {"revisions": run.cluster.revisions.filter(number=run.revision)}


# For each kind, what templates/runs/kinds/KIND.html needs to show a finished run.
_RESULTS: dict[str, Callable[[HttpRequest, Run], dict[str, object]]] = {
    SIMULATE: simulation.result,
    CAPACITY: what_if.capacity_result,
    ASSIGN: assignment.result,
    COMPARE: comparison.result,
    LINT: findings.result,
    SCALE_UP: scaling.result,
    WHAT_IFS: lambda _request, run: {"result": load_result(run)},
    IMPORT: _imported,
}


def _find_run(run_id: int) -> Run:
    return get_object_or_404(Run.objects.select_related("cluster"), pk=run_id)


def runs(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    page = page_of(request, RunFilter(request.GET, row.runs.all()).qs)
    kinds = [(name, kind.title) for name, kind in KINDS.items()]
    return render_tab(request, "runs/runs.html", row, "runs", page=page, kinds=kinds, options=SimulationForm())


def run(request: HttpRequest, run: int) -> HttpResponse:
    row = _find_run(run)
    result = _RESULTS[row.kind](request, row) if row.status == Status.FINISHED else {}
    calls = _api_calls(request, row) if row.kind in KINDS else {}
    template, files = f"runs/kinds/{row.kind}.html", DOWNLOADS.get(row.kind, {})
    return render_tab(request, template, row.cluster, "runs", run=row, files=files, **calls, **result)


def progress(request: HttpRequest, run: int) -> HttpResponse:
    """Polled while a run is active. When it has ended, the parts of the page that wait for that fetch themselves."""
    row = _find_run(run)
    if row.is_active:
        return render(request, "runs/parts/progress.html", {"run": row})
    return trigger_client_event(HttpResponseStopPolling(), "run-ended")


@require_POST
def cancel(request: HttpRequest, run: int) -> HttpResponse:
    cancel_run(_find_run(run), request.user.get_username())
    return redirect("run", run)


@require_POST
def repeat(request: HttpRequest, run: int) -> HttpResponse:
    """The same options on the cluster as it is now."""
    row = get_object_or_404(Run, pk=run, kind__in=KINDS)
    options = KINDS[row.kind].read_options(row.options)
    try:
        again = start_run(row.cluster, row.kind, options, what_if=row.changes, author=request.user.get_username())
        return redirect("run", again.pk)
    except InputError as error:
        messages.error(request, f"The run was not started: {error}.")
        return redirect("run", run)


def _api_calls(request: HttpRequest, run: Run) -> dict[str, str]:
    def curl(url_name: str, argument: object) -> str:
        url = request.build_absolute_uri(reverse(url_name, args=[argument]))
        return f'curl -H "Authorization: Bearer $DRA_WEB_TOKEN" {shlex.quote(url)}'

    fields = {"kind": run.kind, "options": run.options, "what_if": run.what_if}
    body = json.dumps({name: value for name, value in fields.items() if value})
    start = (
        f"{curl('api-cluster-runs', run.cluster.name)} \\\n  -H 'Content-Type: application/json' -d {shlex.quote(body)}"
    )
    return {"start_call": start, "report_call": curl("api-run-report", run.pk)}
