"""The selector tester. The page comes at once, and fetches its verdict."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from allocator.analysis.selectors import try_selector
from allocator.analysis.selectors.values import SyntaxProblem
from allocator.model.errors import InputError
from dra_web.accounts.access import requires
from dra_web.accounts.models import Role
from dra_web.inventory.models import DeviceClass
from dra_web.lint.catalogues import SAMPLE_NODES, devices_of, is_at_hand, sample_of
from dra_web.pages import find_cluster, render_tab


def tester(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    classes = DeviceClass.objects.current(row).values_list("name", flat=True)
    return render_tab(request, "lint/selector.html", row, "what-if", classes=classes)


@requires(Role.VIEWER)  # It changes nothing. It is a POST because an expression may be too long for an address.
@require_POST
def verdict(request: HttpRequest, cluster: str) -> HttpResponse:
    """Until a large cluster is loaded it answers from a sample, and tells the page to call `load_devices`."""
    row = find_cluster(cluster)
    is_sample = not is_at_hand(row)
    catalogue, classes = sample_of(row) if is_sample else devices_of(row)
    expression = request.POST.get("expression", "")
    try:
        trial = try_selector(catalogue, classes, expression, request.POST.get("class", ""))
    except InputError as error:
        return render(request, "lint/verdict.html", {"refusal": error.problem})
    context = {
        "cluster": row,
        "trial": trial,
        "excerpt": _excerpt(expression, trial.problem) if trial.problem and trial.problem.column else None,
        "published": {driver: catalogue.published[driver] for driver in trial.drivers},
        "sample_nodes": SAMPLE_NODES if is_sample else 0,
    }
    response = render(request, "lint/verdict.html", context)
    return trigger_client_event(response, "sampled") if is_sample else response


def load_devices(request: HttpRequest, cluster: str) -> HttpResponse:
    """Loads all that the next verdict needs."""
    _ = devices_of(find_cluster(cluster)).catalogue.published
    return trigger_client_event(HttpResponse(), "devices-loaded")


def _excerpt(expression: str, problem: SyntaxProblem) -> tuple[str, str, str]:
    """Returns the faulty line in three parts, of which the second is the character at fault."""
    line = "".join(expression.split("\n")[problem.line - 1 : problem.line])
    at = problem.column - 1
    return line[:at], line[at : at + 1] or " ", line[at + 1 :]
