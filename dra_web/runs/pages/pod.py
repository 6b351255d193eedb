"""One pod: why it waits, what would place it, and what it asks for."""

import re

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from allocator.analysis.what_if import WhatIf
from allocator.model.report import PodCause, PodResult
from allocator.scheduling.results import finding
from dra_web.inventory.models import Cluster
from dra_web.pages import find_cluster, number_in, render_tab
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.finding import find_run
from dra_web.runs.kinds import SIMULATE, options_of
from dra_web.runs.models import Run, Verdict
from dra_web.runs.pages.differences import against_origin
from dra_web.runs.pages.funnels import node_groups
from dra_web.runs.pages.pod_specs import Demand, load_demand
from dra_web.runs.pages.starting import refusal_shown
from dra_web.runs.variations import start_fix, start_group_fix

_LONGEST_LEAD = 120  # Characters: about one line.
_END_OF_CLAUSE = re.compile(r"[.:](?= [^\d])")


def pod_page(request: HttpRequest, cluster: str, key: str) -> HttpResponse:
    """The pod in the cluster as it is now."""
    row = find_cluster(cluster)
    demand = load_demand(row, row.revision, WhatIf(), key)
    key = demand.pod.key if demand else key
    run = ensure_baseline(row) if demand is None or demand.pod.is_pending else None
    verdict = _verdict(run, key)
    if not (demand or verdict):
        raise Http404
    if run and not (run.is_active or verdict) and run.revision < row.revision:
        run = None  # A live cluster's run may be older than the pod.
    return _render(request, row, "pods", key, demand, run, verdict)


def run_pod_page(request: HttpRequest, run: int, key: str) -> HttpResponse:
    """The pod as one simulation saw it."""
    row = find_run(run, kind=SIMULATE)
    demand, verdict = load_demand(row.cluster, row.revision, row.changes, key), _verdict(row, key)
    if not (demand or verdict or row.is_active):
        raise Http404
    return _render(request, row.cluster, "runs", key, demand, row, verdict)


@require_POST
def run_fix(request: HttpRequest, run: int) -> HttpResponse:
    """Tries a fix of `pod` or else of `group`. Given a group, it leads to that group's page."""
    row, key, group = find_run(run, kind=SIMULATE), request.POST.get("pod", ""), request.POST.get("group", "")
    start = start_group_fix if group and not key else start_fix
    with refusal_shown(request):
        fixed = start(row, key or group, number_in(request.POST.get("fix", "")), request.user.get_username())
        if group:
            return redirect(reverse("groups", args=[row.cluster.name], query={"run": fixed.pk, "group": group}))
        return redirect("run-pod", fixed.pk, key)
    return redirect(row)


def _verdict(run: Run | None, key: str) -> Verdict | None:
    return run.verdicts.filter(name=key).first() if run else None


def _render(
    request: HttpRequest,
    cluster: Cluster,
    tab: str,
    key: str,
    demand: Demand | None,
    run: Run | None,
    verdict: Verdict | None,
) -> HttpResponse:
    context = _explained(cluster, verdict.value, demand) | against_origin(run) if run and verdict else {}
    if run and verdict and not options_of(run).all_fixes:
        fixes = verdict.value.fixes
        has_priority = any(fix.kind == "priority" for fix in fixes)
        context["may_have_release"] = has_priority and not any(fix.release for fix in fixes)
    return render_tab(request, "runs/pod.html", cluster, tab, key=key, demand=demand, run=run, **context)


def _explained(cluster: Cluster, result: PodResult, demand: Demand | None) -> dict[str, object]:
    groups = node_groups(result.cause) if result.cause else []
    named = [node for group in groups for node in group.cause.nodes]
    return {
        **(_sentences(result.cause) if result.cause else {}),
        "pod": result,
        "fixes": [(fix, demand.changed_lines(fix) if demand else []) for fix in result.fixes],
        "is_unsought": any(warning.code == "fixes_not_sought" for warning in result.warnings),
        "groups": groups,
        "stored_nodes": set(cluster.nodes.filter(name__in=named).values_list("name", flat=True)),  # Not added ones.
    }


def _sentences(cause: PodCause) -> dict[str, str]:
    """Splits the message into what it says of the closest nodes and the rest. A long lead is cut at a clause."""
    starts = (cause.message.find(f" {finding(other.message, cause.message)}") for other in cause.others)
    end = min((start for start in starts if start > 0), default=len(cause.message))
    if end > _LONGEST_LEAD and (stops := list(_END_OF_CLAUSE.finditer(cause.message, 0, _LONGEST_LEAD))):
        end = stops[-1].end()
    return {"lead": cause.message[:end], "aside": cause.message[end:]}
