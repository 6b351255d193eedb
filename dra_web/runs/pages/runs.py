"""The list of runs, and the page that follows a run of any kind to its result."""

import json
import shlex
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseStopPolling, trigger_client_event

from dra_web.lint import findings
from dra_web.pages import find_cluster, page_of, render_tab
from dra_web.runs.downloads import DOWNLOADS
from dra_web.runs.filtersets import RunFilter
from dra_web.runs.finding import find_run
from dra_web.runs.jobs import await_run, cancel_run
from dra_web.runs.kinds import ASSIGN, CAPACITY, COMPARE, IMPORT, KINDS, LINT, SCALE_UP, SIMULATE, WHAT_IFS
from dra_web.runs.models import Run
from dra_web.runs.pages import assignment, comparison, simulation, variants, what_if
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.pages.starting import refusal_shown
from dra_web.runs.templatetags.run_wording import AWAITED_SECONDS
from dra_web.runs.variations import repeat_run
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
    WHAT_IFS: variants.result,
    IMPORT: _imported,
}


def runs(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    page = page_of(request, RunFilter(request.GET, row.runs.all()).qs)
    kinds = [(name, kind.title) for name, kind in KINDS.items()]
    return render_tab(request, "runs/runs.html", row, "runs", page=page, kinds=kinds, options=SimulationForm())


def run(request: HttpRequest, run: int) -> HttpResponse:
    row = find_run(run)
    result = _RESULTS[row.kind](request, row) if row.is_finished else {}
    calls = _api_calls(request, row) if row.kind in KINDS else {}
    template, files = f"runs/kinds/{row.kind}.html", DOWNLOADS.get(row.kind, {})
    return render_tab(request, template, row.cluster, "runs", run=row, files=files, **calls, **result)


def progress(request: HttpRequest, run: int) -> HttpResponse:
    """Polled while a run is active. When it has ended, the parts of the page that wait for that fetch themselves.

    Most runs are short, so the answer about a new run is held back until it ends. An older run holds no thread.
    """
    row = find_run(run)
    await_run(row, AWAITED_SECONDS - row.age)
    if row.is_active:
        return render(request, "runs/parts/progress.html", {"run": row})
    return trigger_client_event(HttpResponseStopPolling(), "run-ended")


@require_POST
def cancel(request: HttpRequest, run: int) -> HttpResponse:
    row = find_run(run)
    cancel_run(row, request.user.get_username())
    return redirect(row)


@require_POST
def repeat(request: HttpRequest, run: int) -> HttpResponse:
    row = find_run(run, kind__in=KINDS)
    with refusal_shown(request):
        return redirect(repeat_run(row, request.user.get_username()))
    return redirect(row)


def _api_calls(request: HttpRequest, run: Run) -> dict[str, str]:
    def curl(url_name: str, argument: object) -> str:
        url = request.build_absolute_uri(reverse(url_name, args=[argument]))
        return f'curl -H "Authorization: Bearer $DRA_WEB_TOKEN" {shlex.quote(url)}'

    fields = {"kind": run.kind, "options": run.options, "what_if": run.what_if}
    body = json.dumps({name: value for name, value in fields.items() if value})
    start = curl("api-cluster-runs", run.cluster.name)
    start += f" \\\n  -H 'Content-Type: application/json' -d {shlex.quote(body)}"
    return {"start_call": start, "report_call": curl("api-run-report", run.pk)}
