"""The CPU assignment form, and what its run's page shows."""

from string import ascii_lowercase

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from allocator.analysis.occupancy import view_node
from allocator.cpu.views import AssignmentResult, Footprint
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from dra_web.charts import assignment_steps, node_map
from dra_web.inventory.labels import matching_nodes
from dra_web.inventory.loading import load_node
from dra_web.inventory.models import Attachment, Cluster
from dra_web.pages import find_cluster, node_suggestions, posted, render_tab
from dra_web.runs.finding import run_in_query
from dra_web.runs.headlines import of_assignment
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import ASSIGN, options_of
from dra_web.runs.models import Run
from dra_web.runs.pages.assignment_forms import AssignmentForm
from dra_web.runs.pages.kubelet_config import kubelet_config
from dra_web.runs.pages.starting import refusal_shown
from dra_web.runs.results import load_result


def assign(request: HttpRequest, cluster: str) -> HttpResponse:
    """`?node=` picks the node, and `?like=` a run whose request fills the form."""
    row = find_cluster(cluster)
    like = run_in_query(request, "like", row, [ASSIGN])
    earlier = options_of(like) if like else None
    node = request.GET.get("node", "").strip() or (earlier.node if earlier else _likely_node(row))
    loaded = load_node(row, node)
    facts = loaded.facts.get(node, NodeFacts())
    form = AssignmentForm(posted(request), facts.kubelet or KubeletSettings(), earlier)
    if form.is_valid():
        with refusal_shown(form):
            return redirect(start_run(row, ASSIGN, form.request(node), author=request.user.get_username()))
    has_cpus = node in loaded.nodes and facts.machine and facts.machine.cpus
    return render_tab(
        request,
        "runs/assign.html",
        row,
        "assign",
        node=node,
        is_known=node in loaded.nodes,
        nodes=node_suggestions(row),
        chart=node_map(view_node(loaded, node)) if has_cpus else None,
        form=form,
    )


def _likely_node(cluster: Cluster) -> str:
    """Returns the node that was last given a node file, since CPUs can be assigned only with one."""
    newest = Attachment.objects.current(cluster).last()
    if newest and newest.node:
        return newest.node
    nodes = matching_nodes(cluster.nodes.all(), newest.selector) if newest else cluster.nodes.all()
    return nodes.values_list("name", flat=True).first() or ""


def result(request: HttpRequest, run: Run) -> dict[str, object]:
    found: AssignmentResult = load_result(run)
    loaded = load_node(run.cluster, found.node, run.revision)
    facts = loaded.facts.get(found.node, NodeFacts())
    common = set.intersection(*(set(each.choice.settings) for each in found.assignments))
    figures = [_figures(each.footprint) for each in found.assignments]
    differing = {label for own in figures for label in own if own[label] != figures[0][label]}
    sets = [
        {
            "name": name.upper(),
            "assignment": each,
            "settings": [(setting, setting not in common) for setting in each.choice.settings],
            "figures": [(label, value, label in differing) for label, value in own.items()],
            "config": kubelet_config(each.choice, facts),
            "chart": node_map(view_node(loaded, found.node, pinning=each.before), assignment_steps(each), name),
        }
        for name, each, own in zip(ascii_lowercase, found.assignments, figures, strict=False)
    ]
    admitted = sum(each.outcome == "placed" for each in found.assignments)
    return {"node": found.node, "sets": sets, "headline": of_assignment(found), "all_admitted": admitted == len(sets)}


def _figures(footprint: Footprint) -> dict[str, int]:
    return {
        "CPUs": footprint.count,
        "NUMA nodes": len(footprint.numa_nodes),
        "L3 caches": len(footprint.l3_caches),
        "Whole cores": footprint.whole_cores,
        "Split cores": footprint.split_cores,
    }
