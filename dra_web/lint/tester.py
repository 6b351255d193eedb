"""The selector tester. The page comes at once, and fetches its verdict."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from allocator.analysis.selectors.values import SyntaxProblem
from allocator.model.errors import InputError
from dra_web.accounts.access import requires
from dra_web.accounts.models import Role
from dra_web.inventory.models import DeviceClass
from dra_web.lint.catalogues import catalogue_of, try_on
from dra_web.pages import find_cluster, render_tab


def tester(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    classes = DeviceClass.objects.current(row).values_list("name", flat=True)
    return render_tab(request, "lint/selector.html", row, "what-if", classes=classes)


@requires(Role.VIEWER)  # It changes nothing. It is a POST because an expression may be too long for an address.
@require_POST
def verdict(request: HttpRequest, cluster: str) -> HttpResponse:
    row, expression = find_cluster(cluster), request.POST.get("expression", "")
    try:
        trial = try_on(row, expression, request.POST.get("class", ""))
    except InputError as error:
        return render(request, "lint/verdict.html", {"refusal": error.problem})
    context = {
        "cluster": row,
        "trial": trial,
        "excerpt": _excerpt(expression, trial.problem) if trial.problem and trial.problem.column else None,
        "published": {driver: catalogue_of(row).published[driver] for driver in trial.drivers},
    }
    return render(request, "lint/verdict.html", context)


def _excerpt(expression: str, problem: SyntaxProblem) -> tuple[str, str, str]:
    """Returns the faulty line in three parts, of which the second is the character at fault."""
    line = "".join(expression.split("\n")[problem.line - 1 : problem.line])
    at = problem.column - 1
    return line[:at], line[at : at + 1] or " ", line[at + 1 :]
