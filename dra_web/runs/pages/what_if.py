"""The forms that start a what-if or a count of capacity, and what the page of a count shows."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from allocator.analysis.capacity import Capacity
from allocator.scheduling import Options
from dra_web.inventory.models import Cluster, Pod
from dra_web.pages import MOST_SUGGESTIONS, find_cluster, node_suggestions, page_of, posted, render_tab
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.finding import run_in_query
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import CAPACITY, SIMULATE
from dra_web.runs.models import Run
from dra_web.runs.pages.examples import EXAMPLES, example
from dra_web.runs.pages.starting import refusal_shown
from dra_web.runs.pages.what_if_forms import CapacityForm, ChangesForm
from dra_web.runs.results import load_result

_ROWS_SHOWN = 15


def what_if(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    form = _changes_form(request, row)
    if form.is_valid():
        with refusal_shown(form):
            options, changes = Options(**form.options.chosen()), form.what_if()
            origin, author = form.like or ensure_baseline(row, exact=True), request.user.get_username()
            return redirect(start_run(row, SIMULATE, options, what_if=changes, origin=origin, author=author))
    return render_tab(request, "runs/what_if.html", row, "what-if", form=form, examples=EXAMPLES, **suggestions(row))


def capacity(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    form = _changes_form(request, row)
    question = CapacityForm(posted(request), initial=form.initial)
    if form.is_valid() and question.is_valid():
        with refusal_shown(form):
            options, author = question.options(form.options), request.user.get_username()
            return redirect(start_run(row, CAPACITY, options, what_if=form.what_if(), author=author))
    context = {"form": form, "question": question, "examples": EXAMPLES}
    return render_tab(request, "runs/capacity.html", row, "what-if", **context, **suggestions(row))


def _changes_form(request: HttpRequest, cluster: Cluster) -> ChangesForm:
    """`?like=RUN` starts from a run's what-if, `?example=` from an example, and any field can be given by name."""
    initial = request.GET.dict()
    if (name := request.GET.get("example")) in EXAMPLES:
        initial["manifests"] = example(cluster, name)
    return ChangesForm(posted(request), run_in_query(request, "like", cluster, [SIMULATE, CAPACITY]), initial)


def suggestions(cluster: Cluster) -> dict[str, object]:
    """Returns what runs/parts/suggestions.html lists."""
    pods = Pod.objects.current(cluster).values_list("key", flat=True)
    return {"nodes": node_suggestions(cluster), "pods": pods[:MOST_SUGGESTIONS]}


def capacity_result(request: HttpRequest, run: Run) -> dict[str, object]:
    result: Capacity = load_result(run)
    stopped_by = {node: limit for limit in result.limits for node in limit.nodes}
    nodes = [(node, count, stopped_by.get(node)) for node, count in result.nodes.items()]
    nodes.sort(key=lambda each: -each[1])
    domains = [(value, count) for value, count in Counter(result.domains).most_common() if count]
    return {
        "capacity": result,
        "page": page_of(request, nodes, _ROWS_SHOWN),
        "most_on_a_node": nodes[0][1] if nodes else 0,
        "domains": domains[:_ROWS_SHOWN],
        "full_domains": len(result.domains) - len(domains),
        "more_domains": len(domains[_ROWS_SHOWN:]),
    }
