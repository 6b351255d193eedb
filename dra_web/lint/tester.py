"""The selector tester. The page comes at once, and fetches its verdict."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from allocator.analysis.selectors import try_selector
from allocator.model.errors import InputError
from dra_web.accounts.access import requires
from dra_web.accounts.models import Role
from dra_web.inventory.models import DeviceClass
from dra_web.lint.catalogues import devices_of
from dra_web.pages import find_cluster, render_tab


def tester(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    classes = DeviceClass.objects.current(row).values_list("name", flat=True)
    return render_tab(request, "lint/selector.html", row, "what-if", classes=classes)


@requires(Role.VIEWER)  # It changes nothing. It is a POST because an expression may be too long for an address.
@require_POST
def verdict(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    catalogue, classes = devices_of(row)
    expression, device_class = request.POST.get("expression", ""), request.POST.get("class", "")
    try:
        trial = try_selector(catalogue, classes, expression, device_class)
    except InputError as error:
        return render(request, "lint/verdict.html", {"refusal": error.problem})
    context: dict[str, object] = {"cluster": row, "trial": trial, "expression": expression}
    if trial.problem and trial.problem.column:
        line = "".join(expression.split("\n")[trial.problem.line - 1 : trial.problem.line])
        at = trial.problem.column - 1
        context["excerpt"] = line[:at], line[at : at + 1] or " ", line[at + 1 :]
    context["published"] = {driver: catalogue.published[driver] for driver in trial.drivers}
    return render(request, "lint/verdict.html", context)
