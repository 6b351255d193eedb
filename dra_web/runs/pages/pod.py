"""One pod: why it waits, what would place it, and what it asks for."""

from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from allocator.analysis.ordering.manifests import to_yaml
from allocator.analysis.what_if import WhatIf
from allocator.analysis.what_if.names import find_pod
from allocator.analysis.what_if.pods import claim_specs, with_edited_spec
from allocator.model.base import to_plain
from allocator.model.claims import ClaimSpec
from allocator.model.errors import InputError
from allocator.model.fixes import Fix
from allocator.model.pods import Pod
from allocator.model.report import PodCause, PodResult
from allocator.scheduling.results import finding
from dra_web.inventory.models import Cluster
from dra_web.pages import find_cluster, number_in, render_tab
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.jobs import start_fix
from dra_web.runs.kinds import SIMULATE
from dra_web.runs.models import Run
from dra_web.runs.pages.differences import against_origin
from dra_web.runs.pages.funnels import node_groups
from dra_web.runs.what_ifs import load_pod

_SHOWN_FIELDS = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints", "resources")


class Asks(NamedTuple):
    pod: Pod
    claims: dict[str, ClaimSpec]

    @property
    def text(self) -> str:
        """What bears on its placement, as YAML."""
        spec = to_plain(self.pod.spec)
        shown: dict[str, Any] = {name: _with_counts(to_plain(claim.devices)) for name, claim in self.claims.items()}
        shown = {"claims": shown} if shown else {}
        for field in ("initContainers", "containers"):
            if containers := spec.get(field):
                shown[field] = [{key: each[key] for key in ("name", "resources") if key in each} for each in containers]
        return to_yaml(shown | {field: spec[field] for field in _SHOWN_FIELDS if field in spec})

    def changed_lines(self, fix: Fix) -> Iterator[tuple[str, str]]:
        """Each line with its sign."""
        if fix.edit:
            after = Asks(with_edited_spec(self.pod, fix.edit), self.claims | fix.edit.claims)
            lines = islice(unified_diff(self.text.splitlines(), after.text.splitlines(), n=1), 3, None)
            yield from ((" ", "…") if line.startswith("@@") else (line[0], line[1:]) for line in lines)


def _with_counts(claim: dict[str, Any]) -> dict[str, Any]:
    """A count of 1 is spelled out, or lowering one to that would look like deleting it."""
    for request in claim.get("requests", ()):
        for exact in request.get("firstAvailable") or [request["exactly"]]:
            if exact.pop("allocationMode", None) == "All":
                exact["allocationMode"] = "All"
            else:
                exact.setdefault("count", 1)
    return claim


def pod_page(request: HttpRequest, cluster: str, key: str) -> HttpResponse:
    """As the cluster is now."""
    row = find_cluster(cluster)
    asks = _asks(row, row.revision, WhatIf(), key)
    run = ensure_baseline(row) if asks is None or asks.pod.is_pending else None
    if asks and run and run.revision < row.revision and not (run.is_active or run.verdicts.filter(name=key).exists()):
        run = None  # A live cluster's run may be older than the pod.
    if asks is None and not (run and run.verdicts.filter(name=key).exists()):
        raise Http404
    return _render(request, row, asks.pod.key if asks else key, asks, run, "pods")


def run_pod_page(request: HttpRequest, run: int, key: str) -> HttpResponse:
    row = get_object_or_404(Run.objects.select_related("cluster"), pk=run, kind=SIMULATE)
    asks = _asks(row.cluster, row.revision, row.changes, key)
    if asks is None and not (row.is_active or row.verdicts.filter(name=key).exists()):
        raise Http404
    return _render(request, row.cluster, key, asks, row, "runs")


@require_POST
def run_fix(request: HttpRequest, run: int) -> HttpResponse:
    row, key = get_object_or_404(Run, pk=run), request.POST.get("pod", "")
    number = request.POST.get("fix", "")
    try:
        fixed = start_fix(row, key, number_in(number), author=request.user.get_username())
    except InputError as error:
        messages.error(request, f"The run was not started: {error}.")
        return redirect("run", run)
    return redirect("run-pod", fixed.pk, key)


def _asks(cluster: Cluster, revision: int, what_if: WhatIf, key: str) -> Asks | None:
    try:
        part = load_pod(cluster, revision, what_if, key)
    except InputError:
        return None
    pod = find_pod(part, key)
    return Asks(pod, claim_specs(part, pod))


def _render(
    request: HttpRequest, cluster: Cluster, key: str, asks: Asks | None, run: Run | None, tab: str
) -> HttpResponse:
    verdict = run.verdicts.filter(name=key).first() if run else None
    context = _explained(cluster, verdict.value, asks) | against_origin(run) if run and verdict else {}
    return render_tab(request, "runs/pod.html", cluster, tab, key=key, asks=asks, run=run, **context)


def _explained(cluster: Cluster, result: PodResult, asks: Asks | None) -> dict[str, object]:
    groups = node_groups(result.cause) if result.cause else []
    named = [node for group in groups for node in group.cause.nodes]
    return {
        **(_sentences(result.cause) if result.cause else {}),
        "pod": result,
        "fixes": [(fix, list(asks.changed_lines(fix)) if asks else []) for fix in result.fixes],
        "is_unsought": any(warning.code == "fixes_not_sought" for warning in result.warnings),
        "groups": groups,
        "stored_nodes": set(cluster.nodes.filter(name__in=named).values_list("name", flat=True)),  # Not added ones.
    }


def _sentences(cause: PodCause) -> dict[str, str]:
    """The message, parted where it turns to the nodes that came less close."""
    starts = (cause.message.find(f" {finding(other.message, cause.message)}") for other in cause.others)
    end = min((start for start in starts if start > 0), default=len(cause.message))
    return {"lead": cause.message[:end], "aside": cause.message[end:]}
