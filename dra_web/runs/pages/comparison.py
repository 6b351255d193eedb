"""Starting a comparison of orderings, and what its page shows."""

import shlex
from collections.abc import Sequence

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from allocator.analysis.ordering.comparison import SHUFFLES, CompareOptions, Comparison, Trial
from allocator.dra.ordering import ORDERINGS, parse_ordering
from allocator.model.base import from_plain
from dra_web.charts.comparison import comparison_chart
from dra_web.inventory.models import Claim, Cluster, Slice
from dra_web.pages import find_cluster, posted, render_tab
from dra_web.runs.headlines import of_comparison
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import COMPARE
from dra_web.runs.models import Run
from dra_web.runs.pages.forms import SimulationForm, as_validation_error, text_field
from dra_web.runs.pages.starting import refusal_shown
from dra_web.runs.results import load_result

_RUNS_LISTED = 8
_PODS_LISTED = 50


class CompareForm(forms.Form):
    attribute = text_field(
        "Also sort by attributes",
        ORDERINGS["attribute"].argument_hint,
        "Attributes or capacities. Write -NAME for the largest first.",
    )
    rank = text_field(
        "Ranks", ORDERINGS["rank"].argument_hint, "Higher goes first. These override the slices' annotations."
    )
    scoring = SimulationForm.base_fields["scoring"]

    def clean_attribute(self) -> str:
        return self.cleaned_data["attribute"] and self._ordering("attribute")

    def clean_rank(self) -> str:
        return self._ordering("rank")

    def _ordering(self, name: str) -> str:
        with as_validation_error():
            return parse_ordering(f"{name}:{self.cleaned_data[name]}").text

    def options(self) -> CompareOptions:
        given = self.cleaned_data
        orderings = ("kubernetes", given["rank"], given["attribute"], "smallest-fit", "best-fit", *SHUFFLES)
        return from_plain({"scoring": given["scoring"], "orderings": list(filter(None, orderings))}, CompareOptions)


def compare(request: HttpRequest, cluster: str) -> HttpResponse:
    row, form = find_cluster(cluster), CompareForm(posted(request))
    if form.is_valid():
        with refusal_shown(form):
            return redirect(start_run(row, COMPARE, form.options(), author=request.user.get_username()))
    earlier = row.runs.filter(kind=COMPARE)[:_RUNS_LISTED]
    orderings = [(kind.name, kind.summary, not kind.not_exportable) for kind in ORDERINGS.values()]
    context = {"form": form, "earlier": earlier, "orderings": orderings, "node": _node_with_slices(row)}
    # A claim that no pod uses stands for a pod.
    has_work = row.pending_pods or Claim.objects.current(row).filter(state=Claim.State.PENDING).exists()
    return render_tab(request, "runs/compare.html", row, "compare", has_work=has_work, **context)


def _node_with_slices(cluster: Cluster) -> str | None:
    return Slice.objects.current(cluster).exclude(node="").values_list("node", flat=True).first()


def _export_command(trials: Sequence[Trial]) -> str:
    """Returns the command that writes slices in the best ordering that can be exported, if it beats the first."""
    exportable = [trial for trial in trials if not ORDERINGS[trial.order.partition(":")[0]].not_exportable]
    best = max(exportable, key=lambda trial: trial.placed, default=trials[0])
    if best.placed <= trials[0].placed:
        return ""
    return f"dra-web order slices.yaml --by {shlex.quote(best.order)} -o yaml"


def result(request: HttpRequest, run: Run) -> dict[str, object]:
    comparison: Comparison = load_result(run)
    trials = comparison.trials
    unplaced = [set(trial.unplaced) for trial in trials]
    differing = sorted(set.union(*unplaced) - set.intersection(*unplaced))
    return {
        "comparison": comparison,
        "export_command": _export_command(trials),
        "headline": of_comparison(comparison),
        "chart": comparison_chart(trials),
        "summaries": {name: ORDERINGS[name].summary for name in (trial.order.partition(":")[0] for trial in trials)},
        "differing": len(differing),
        "pods": [(pod, [pod not in each for each in unplaced]) for pod in differing[:_PODS_LISTED]],
    }
