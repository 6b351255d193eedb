"""The policy page, and what the page of a plan shows."""

import re
from typing import NamedTuple

from django.contrib import messages
from django.db.models import Case, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from allocator.analysis.ordering.manifests import to_yaml
from allocator.analysis.scaling import Limit, Plan, Policy, ScaleOptions, as_what_if
from allocator.analysis.scaling.plan import LimitUse
from allocator.model.base import to_plain
from allocator.model.errors import InputError
from allocator.scheduling import Options
from dra_web.inventory.loading import load_templates
from dra_web.inventory.models import Cluster
from dra_web.pages import find_cluster, page_of, render_tab
from dra_web.runs.automatic import ensure_baseline, ensure_run
from dra_web.runs.filtersets import VerdictFilter
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import KINDS, SCALE_UP, SIMULATE
from dra_web.runs.models import Run, Status
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.results import load_result
from dra_web.scaling import forms
from dra_web.scaling.policies import change_policy, stored_policy, with_policy

_NAMES_OFFERED = 200
_FORMS: dict[str, type[forms.PolicyForm]] = {
    "new_limit": forms.NewLimitForm,
    "limit": forms.LimitForm,
    "new_group": forms.NewGroupForm,
    "group": forms.GroupForm,
    "expander": forms.ExpanderForm,
    "file": forms.FileForm,
}


class LimitRow(NamedTuple):
    limit: Limit | None  # None for a CapacityQuota's, which is not edited here.
    use: LimitUse | None  # None until the plan is made.


def policy_page(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    policy = stored_policy(row)
    page_forms = _forms(request, row, policy)
    if request.method == "POST":
        if (posted := page_forms.get(request.POST.get("form", ""))) is None:
            raise Http404
        if _saved(row, posted, request.user.get_username()):
            return redirect("scale-up", row.name)
    run, problem = _current_plan(row, policy)
    plan: Plan | None = load_result(run, with_pods=False) if run and run.status == Status.FINISHED else None
    uses = {use.name: use for use in plan.limits} if plan else {}
    added = {group.name: group for group in plan.node_groups} if plan else {}
    limits = [LimitRow(limit, uses.pop(limit.name, None)) for limit in policy.limits]
    return render_tab(
        request,
        "scaling/policy.html",
        row,
        "scale-up",
        forms=page_forms,
        run=run,
        problem=problem,
        plan=plan,
        policy=policy,
        limits=[*limits, *(LimitRow(None, use) for use in uses.values())],
        groups=[(group, added.get(group.name)) for group in policy.node_groups],
        nodes=row.nodes.values_list("name", flat=True)[:_NAMES_OFFERED],
        options=SimulationForm(),
    )


def _forms(request: HttpRequest, cluster: Cluster, policy: Policy) -> dict[str, forms.PolicyForm]:
    initial = dict(zip(("first", "second"), policy.expanders, strict=False))
    initial |= {"text": to_yaml(to_plain(policy)), "subject": f"type:{request.GET.get('type', '')}"}
    made = {
        name: kind(request.POST if request.POST.get("form") == name else None, initial=initial, auto_id=f"{name}-%s")
        for name, kind in _FORMS.items()
    }
    new_limit = made["new_limit"]
    assert isinstance(new_limit, forms.NewLimitForm)
    new_limit.offer(cluster)
    return made


def _saved(cluster: Cluster, form: forms.PolicyForm, author: str) -> bool:
    if not form.is_valid():
        return False
    try:
        change_policy(cluster, form.applied, author)
    except InputError as error:
        if not isinstance(form, forms.FileForm):  # A place in the file means nothing to someone who filled in a form.
            error.field = re.sub(r"^\w+\[\d+\]\.?", "", error.field)
        form.add_error(None, f"Nothing was changed: {error}.")
        return False
    return True


def _current_plan(cluster: Cluster, policy: Policy) -> tuple[Run | None, str]:
    """The run of this policy on the cluster as it is, queued now if there has been none; or why it cannot be."""
    if not cluster.revision:
        return None, ""
    try:
        options = with_policy(cluster, cluster.revision, ScaleOptions(policy=policy), has_what_if=False)
        runs = cluster.runs.filter(kind=SCALE_UP, options=to_plain(options), what_if={})
        run = ensure_run(cluster, SCALE_UP, runs, options)
    except InputError as error:
        return None, str(error)
    return run, run.error if run else "The queue of runs is full"


@require_POST
def start_plan(request: HttpRequest, cluster: str) -> HttpResponse:
    row, form = find_cluster(cluster), SimulationForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(f"{next(iter(form.errors))} is not valid")
        options = KINDS[SCALE_UP].read_options(to_plain(form.options()))
        return redirect("run", start_run(row, SCALE_UP, options, author=request.user.get_username()).pk)
    except InputError as error:
        messages.error(request, f"The run was not started: {error}.")
        return redirect("scale-up", row.name)


@require_POST
def plan_for_simulation(request: HttpRequest, run: int) -> HttpResponse:
    """A plan under the stored policy, with a simulation's revision, options and what-if."""
    row = get_object_or_404(Run, pk=run, kind=SIMULATE)
    options, author = KINDS[SCALE_UP].read_options(row.options), request.user.get_username()
    try:
        plan = start_run(row.cluster, SCALE_UP, options, what_if=row.changes, revision=row.revision, author=author)
    except InputError as error:
        messages.error(request, f"The run was not started: {error}.")
        return redirect("run", run)
    return redirect("run", plan.pk)


@require_POST
def simulate_plan(request: HttpRequest, run: int) -> HttpResponse:
    """An ordinary simulation, with the plan's nodes as its what-if."""
    row = get_object_or_404(Run, pk=run, kind=SCALE_UP, status=Status.FINISHED)
    asked: ScaleOptions = KINDS[SCALE_UP].read_options(row.options)
    nodes = load_templates(row.cluster, [], row.revision)
    added = as_what_if(nodes, asked.policy or Policy(), load_result(row, with_pods=False).add)
    try:
        simulation = start_run(
            row.cluster,
            SIMULATE,
            Options(**{name: getattr(asked, name) for name in Options.__struct_fields__}),
            what_if=row.changes + added,
            origin=ensure_baseline(row.cluster, exact=True) if row.revision == row.cluster.revision else None,
            revision=row.revision,
            author=request.user.get_username(),
        )
    except InputError as error:
        messages.error(request, f"The run was not started: {error}.")
        return redirect("run", run)
    return redirect("run", simulation.pk)


def result(request: HttpRequest, run: Run) -> dict[str, object]:
    plan: Plan = load_result(run, with_pods=False)
    first = Case(When(code="limit_reached", then=0), When(outcome="placed", then=2), default=1)
    found = VerdictFilter(request.GET, run.verdicts.order_by(first, "position")).qs
    return {
        "plan": plan,
        "limits": [LimitRow(None, use) for use in plan.limits],
        "page": page_of(request, found),
        "new_nodes": {node for group in plan.node_groups for node in group.nodes},
    }
