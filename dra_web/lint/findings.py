"""The findings of a lint run: the panel on the cluster page, and the full list."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from allocator.model.findings import Finding
from dra_web.pages import find_cluster, page_of, render_tab
from dra_web.runs.automatic import ensure_lint
from dra_web.runs.models import Run
from dra_web.runs.results import load_result

_SHOWN_IN_PANEL = 4


def _findings(run: Run | None) -> list[Finding]:
    return list(load_result(run, with_pods=False).findings) if run and run.is_finished else []


def _severities(findings: list[Finding]) -> list[tuple[str, int]]:
    return list(Counter(finding.severity for finding in findings).items())


def _mentions(finding: Finding, text: str) -> bool:
    return any(text in part.lower() for part in (finding.code, finding.object, finding.message, *finding.also))


def result(request: HttpRequest, run: Run | None) -> dict[str, object]:
    """What lint/list.html shows."""
    findings = _findings(run)
    text, severity = request.GET.get("q", "").strip().lower(), request.GET.get("severity", "")
    chosen = [each for each in findings if severity in ("", each.severity) and _mentions(each, text)]
    severities = _severities(findings)
    return {
        "page": page_of(request, chosen),
        "severities": severities,
        "choices": [(name, name.capitalize()) for name, _ in severities],
    }


def findings(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    run = ensure_lint(row)
    return render_tab(request, "lint/findings.html", row, "lint", run=run, **result(request, run))


def panel(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    run = ensure_lint(row)
    found = _findings(run)
    context = {"cluster": row, "run": run, "findings": found[:_SHOWN_IN_PANEL], "total": len(found)}
    return render(request, "lint/panel.html", context | {"severities": _severities(found)})
