"""The forms that start a what-if or a count of capacity, and what the page of a count shows."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from allocator.analysis.capacity import Capacity
from allocator.analysis.what_if import WhatIf, screened
from allocator.model.errors import InputError
from allocator.scheduling import Options
from dra_web.inventory.models import Cluster, Pod
from dra_web.pages import PAGE_SIZE, find_cluster, number_in, render_tab
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import CAPACITY, KINDS, SIMULATE
from dra_web.runs.models import Run
from dra_web.runs.pages.examples import EXAMPLES, example
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.pages.what_if_forms import CapacityForm, ChangesForm
from dra_web.runs.results import load_result

_NAMES_OFFERED = 200
_DOMAINS_SHOWN = 40


def what_if(request: HttpRequest, cluster: str, kind: str = SIMULATE) -> HttpResponse:
    """`?like=RUN` starts from a run's what-if, `?example=` from an example, and any field can be given by name."""
    row = find_cluster(cluster)
    like = _like(request, row)
    earlier = like.changes if like else WhatIf()
    initial = (_initial_options(like) if like else {}) | ChangesForm.initial_of(earlier) | request.GET.dict()
    if (name := request.GET.get("example")) in EXAMPLES:
        initial["manifests"] = example(row, name)
    posted = request.POST if request.method == "POST" else None
    changes, options = ChangesForm(posted, initial=initial), SimulationForm(posted, initial=initial)
    question = CapacityForm(posted, initial=initial) if kind == CAPACITY else None
    kept = ChangesForm.kept_of(earlier)
    if all(form.is_valid() for form in (changes, options, question) if form):
        try:
            run = start_run(
                row,
                kind,
                question.options(options.options()) if question else options.options(),
                what_if=(kept if "keep" in request.POST else WhatIf()) + screened(changes.what_if()),
                origin=None if question else like or ensure_baseline(row, exact=True),
                author=request.user.get_username(),
            )
            return redirect("run", run.pk)
        except InputError as error:
            changes.add_error(None, f"The run was not started: {error}.")
    return render_tab(
        request,
        "runs/capacity.html" if question else "runs/what_if.html",
        row,
        "what-if",
        form=changes,
        options=options,
        question=question,
        like=like,
        kept=kept,
        examples=EXAMPLES,
        nodes=row.nodes.values_list("name", flat=True)[:_NAMES_OFFERED],
        pods=Pod.objects.current(row).values_list("key", flat=True)[:_NAMES_OFFERED],
    )


def _like(request: HttpRequest, cluster: Cluster) -> Run | None:
    asked = request.GET.get("like", "")
    return get_object_or_404(cluster.runs, pk=number_in(asked), kind__in=[SIMULATE, CAPACITY]) if asked else None


def _initial_options(run: Run) -> dict[str, object]:
    options: Options = KINDS[run.kind].read_options(run.options)
    gates_off = [gate for gate, is_on in run.options.get("gates", {}).items() if not is_on]
    return {name: getattr(options, name) for name in options.__struct_fields__} | {"gates_off": gates_off}


def capacity_result(request: HttpRequest, run: Run) -> dict[str, object]:
    result: Capacity = load_result(run)
    stopped_by = {node: limit for limit in result.limits for node in limit.nodes}
    nodes = [(node, count, stopped_by.get(node)) for node, count in result.nodes.items()]
    nodes.sort(key=lambda each: -each[1])
    domains = sorted(result.domains.items(), key=lambda each: -each[1])
    return {
        "capacity": result,
        "page": Paginator(nodes, PAGE_SIZE).get_page(request.GET.get("page")),
        "most_on_a_node": nodes[0][1] if nodes else 0,
        "domains": domains[:_DOMAINS_SHOWN],
        "more_domains": len(domains[_DOMAINS_SHOWN:]),
    }
