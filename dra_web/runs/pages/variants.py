"""Several what-ifs side by side: the form, and what the page of the comparison shows."""

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from allocator.analysis.variants import MAX_VARIANTS, VariantOptions
from allocator.analysis.what_if import WhatIf
from allocator.model.errors import InputError
from dra_web.inventory.models import Cluster
from dra_web.pages import find_cluster, number_in, posted, render_tab
from dra_web.runs.finding import find_run
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import SIMULATE, WHAT_IFS
from dra_web.runs.models import Run, Status
from dra_web.runs.pages.forms import text_field
from dra_web.runs.pages.starting import refusal_shown
from dra_web.runs.pages.what_if import suggestions
from dra_web.runs.pages.what_if_forms import PodsAndNodesForm, words
from dra_web.runs.results import load_result
from dra_web.runs.variations import start_variant

_ROWS = 4
_RUNS_OFFERED = 12
_RowFormSet = forms.formset_factory(PodsAndNodesForm, extra=_ROWS, max_num=_ROWS, absolute_max=_ROWS)


class VariantsForm(forms.Form):
    """Each filled row is a what-if, as is each node to drain in turn and each earlier run that is ticked."""

    each_drained = text_field(
        "Drain each of these nodes alone", "node, …", "One what-if for each node.", datalist="nodes"
    )

    def __init__(self, data: QueryDict | None, cluster: Cluster) -> None:
        super().__init__(data)
        earlier = cluster.runs.filter(kind=SIMULATE, status=Status.FINISHED).exclude(what_if={})
        self.fields["runs"] = forms.ModelMultipleChoiceField(earlier, required=False)
        self.earlier = earlier[:_RUNS_OFFERED]
        self.rows = _RowFormSet(data)

    def is_valid(self) -> bool:
        return super().is_valid() and self.rows.is_valid()

    def options(self) -> VariantOptions:
        typed = [row.what_if() for row in self.rows if row.has_changed()]
        drained = [WhatIf(drain_nodes=(node,)) for node in words(self.cleaned_data["each_drained"])]
        what_ifs = (*typed, *drained, *(run.changes for run in self.cleaned_data["runs"]))
        if not 0 < len(what_ifs) <= MAX_VARIANTS:
            raise InputError(f"give from 1 to {MAX_VARIANTS} what-ifs")
        return VariantOptions(what_ifs=what_ifs)


def compare_what_ifs(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    form = VariantsForm(posted(request), row)
    if form.is_valid():
        with refusal_shown(form):
            return redirect(start_run(row, WHAT_IFS, form.options(), author=request.user.get_username()))
    return render_tab(request, "runs/what_ifs.html", row, "what-if", form=form, **suggestions(row))


@require_POST
def simulate_variant(request: HttpRequest, run: int) -> HttpResponse:
    row = find_run(run, kind=WHAT_IFS)
    with refusal_shown(request):
        return redirect(start_variant(row, number_in(request.POST.get("variant", "")), request.user.get_username()))
    return redirect(row)


def result(request: HttpRequest, run: Run) -> dict[str, object]:
    return {"result": load_result(run)}
