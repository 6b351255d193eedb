"""The policy page, and what the page of a plan shows."""

from typing import NamedTuple

from django.db.models import Case, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from allocator.analysis.scaling import Limit, Plan, Policy, ScaleOptions
from allocator.analysis.scaling.plan import LimitUse
from allocator.model.errors import InputError
from dra_web.inventory.models import Cluster
from dra_web.pages import find_cluster, node_suggestions, page_of, render_tab
from dra_web.runs.filtersets import VerdictFilter
from dra_web.runs.finding import find_run, run_in_query
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import SCALE_UP, SIMULATE, options_of
from dra_web.runs.models import Run, Status
from dra_web.runs.pages.forms import SimulationForm
from dra_web.runs.pages.new_pods import new_pods
from dra_web.runs.pages.starting import refusal_shown
from dra_web.runs.results import load_result
from dra_web.scaling import plans
from dra_web.scaling.forms import policy_forms
from dra_web.scaling.policies import stored_policy

_PLANNED_FOR = (SIMULATE, SCALE_UP)


class LimitRow(NamedTuple):
    limit: Limit | None  # None for a CapacityQuota's, which is not edited here.
    use: LimitUse | None  # None until the plan is made.


def policy_page(request: HttpRequest, cluster: str) -> HttpResponse:
    """Every edit is planned at once. With `?like=RUN`, it is planned for that run's what-if and options."""
    row = find_cluster(cluster)
    like, policy = run_in_query(request, "like", row, _PLANNED_FOR), stored_policy(row)
    forms = policy_forms(row, policy, request.POST, request.GET.get("type", ""))
    if request.method == "POST":
        form = forms.get(request.POST.get("form", ""))
        if form is None:
            raise Http404
        if form.save(request.user.get_username()):
            return redirect(request.get_full_path())
    return render_tab(
        request,
        "scaling/policy.html",
        row,
        "scale-up",
        like=like,
        policy=policy,
        forms=forms,
        nodes=node_suggestions(row),
        options=SimulationForm(initial=SimulationForm.initial_of(options_of(like)) if like else None),
        **_planned(row, policy, like),
    )


def _planned(cluster: Cluster, policy: Policy, like: Run | None) -> dict[str, object]:
    """Returns the policy's limits and groups, each with what the plan makes of it once there is one."""
    run, problem = None, ""
    if cluster.revision:
        try:
            run = plans.ensure_plan(cluster, like)
            problem = run.error if run else "The queue of runs is full"
        except InputError as error:
            problem = str(error)
    plan: Plan | None = load_result(run, with_pods=False) if run and run.is_finished else None
    uses = {use.name: use for use in plan.limits} if plan else {}
    added = {group.name: group for group in plan.node_groups} if plan else {}
    limits = [LimitRow(limit, uses.pop(limit.name, None)) for limit in policy.limits]
    return {
        "run": run,
        "problem": problem,
        "plan": plan,
        "new_pods": new_pods(run) if run and plan else None,
        "limits": limits + [LimitRow(None, use) for use in uses.values()],
        "groups": [(group, added.get(group.name)) for group in policy.node_groups],
    }


@require_POST
def start_plan(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    like = run_in_query(request, "like", row, _PLANNED_FOR)
    with refusal_shown(request):
        options, what_if = ScaleOptions(**SimulationForm(request.POST).chosen()), like.changes if like else None
        return redirect(start_run(row, SCALE_UP, options, what_if=what_if, author=request.user.get_username()))
    return redirect("scale-up", row.name)


@require_POST
def plan_for_run(request: HttpRequest, run: int) -> HttpResponse:
    """Without a node group a plan could add nothing, so that case leads to the policy page, which asks for one."""
    row = find_run(run, kind__in=_PLANNED_FOR)
    if not stored_policy(row.cluster).node_groups:
        return redirect(reverse("scale-up", args=[row.cluster.name], query={"like": row.pk}))
    with refusal_shown(request):
        return redirect(plans.start_plan_like(row, request.user.get_username()))
    return redirect(row)


@require_POST
def simulate_plan(request: HttpRequest, run: int) -> HttpResponse:
    row = find_run(run, kind=SCALE_UP, status=Status.FINISHED)
    with refusal_shown(request):
        return redirect(plans.start_simulation_of(row, request.user.get_username()))
    return redirect(row)


def result(request: HttpRequest, run: Run) -> dict[str, object]:
    plan: Plan = load_result(run, with_pods=False)
    waiting_first = Case(When(code="limit_reached", then=0), When(outcome="placed", then=2), default=1)
    found = VerdictFilter(request.GET, run.verdicts.order_by(waiting_first, "position")).qs
    return {
        "plan": plan,
        "new_pods": new_pods(run),
        "has_other_policy": plans.has_other_policy(run),
        "limits": [LimitRow(None, use) for use in plan.limits],
        "page": page_of(request, found),
        "new_nodes": {node for group in plan.node_groups for node in group.nodes},
    }
