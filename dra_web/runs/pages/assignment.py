"""The CPU assignment form, and what its run's page shows."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from msgspec.structs import asdict

from allocator.analysis.occupancy import view_node
from allocator.cpu.views import AssignmentRequest, AssignmentResult, PolicyChoice
from allocator.cpu.wanted import wanted_text
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from dra_web.charts import assignment_steps, node_map
from dra_web.inventory.labels import matching_nodes
from dra_web.inventory.loading import load_node
from dra_web.inventory.models import Attachment, Cluster
from dra_web.pages import find_cluster, render_tab
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import ASSIGN, KINDS
from dra_web.runs.models import Run
from dra_web.runs.pages.forms import AssignmentForm, PolicyForm, own_choice
from dra_web.runs.results import load_result

_SET_NAMES = "ab"
_NODES_OFFERED = 200


def assign(request: HttpRequest, cluster: str) -> HttpResponse:
    """`?node=` picks the node, and `?like=` a run whose request fills the form."""
    row = find_cluster(cluster)
    earlier = _earlier_request(row, request.GET.get("like", ""))
    node = request.GET.get("node", "").strip() or (earlier.node if earlier else _likely_node(row))
    loaded = load_node(row, node)
    facts = loaded.facts.get(node, NodeFacts())
    form, policies = _forms(request, earlier, own_choice(facts.kubelet or KubeletSettings()))
    if run := _start(request, row, node, form, policies):
        return redirect("run", run.pk)
    has_cpus = node in loaded.nodes and facts.machine and facts.machine.cpus
    return render_tab(
        request,
        "runs/assign.html",
        row,
        "assign",
        node=node,
        is_known=node in loaded.nodes,
        nodes=row.nodes.values_list("name", flat=True)[:_NODES_OFFERED],
        chart=node_map(view_node(loaded, node)) if has_cpus else None,
        form=form,
        policies=policies,
    )


def _earlier_request(cluster: Cluster, run_id: str) -> AssignmentRequest | None:
    if not run_id.isdecimal():
        return None
    options: AssignmentRequest = KINDS[ASSIGN].read_options(
        get_object_or_404(cluster.runs, kind=ASSIGN, pk=run_id[:18]).options
    )
    return options


def _likely_node(cluster: Cluster) -> str:
    """One that was given a node file last, since only those can have their CPUs assigned."""
    newest = Attachment.objects.current(cluster).last()
    if newest and newest.node:
        return newest.node
    nodes = matching_nodes(cluster.nodes.all(), newest.selector) if newest else cluster.nodes.all()
    return nodes.values_list("name", flat=True).first() or ""


def _forms(
    request: HttpRequest, earlier: AssignmentRequest | None, own: PolicyChoice
) -> tuple[AssignmentForm, list[PolicyForm]]:
    data = request.POST if request.method == "POST" else None
    initial, choices = {}, (own, own)
    if earlier:
        initial = {"wanted": wanted_text(earlier), "start": earlier.start, "compare": len(earlier.choices) > 1}
        choices = (earlier.choices[0], earlier.choices[-1])
    policies = [
        PolicyForm(data, prefix=name, initial=asdict(own) | {k: v for k, v in asdict(choice).items() if v is not None})
        for name, choice in zip(_SET_NAMES, choices, strict=True)
    ]
    return AssignmentForm(data, initial=initial), policies


def _start(
    request: HttpRequest, cluster: Cluster, node: str, form: AssignmentForm, policies: list[PolicyForm]
) -> Run | None:
    if not form.is_valid():
        return None
    used = policies if form.cleaned_data["compare"] else policies[:1]
    if not all(policy.is_valid() for policy in used):
        return None
    options = form.request(node, tuple(policy.choice() for policy in used))
    try:
        return start_run(cluster, ASSIGN, options, author=request.user.get_username())
    except InputError as error:
        form.add_error(None, f"Not started: {error.problem}.")
        return None


def result(request: HttpRequest, run: Run) -> dict[str, object]:
    found: AssignmentResult = load_result(run)
    loaded = load_node(run.cluster, found.node, run.revision)
    common = set.intersection(*(set(each.choice.settings) for each in found.assignments))
    sets = [
        {
            "name": name.upper(),
            "assignment": each,
            "settings": [(setting, setting not in common) for setting in each.choice.settings],
            "chart": node_map(view_node(loaded, found.node, pinning=each.before), assignment_steps(each), name),
        }
        for name, each in zip(_SET_NAMES, found.assignments, strict=False)
    ]
    return {"node": found.node, "sets": sets}
