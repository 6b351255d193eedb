"""The page of one node."""

import shlex

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from allocator.analysis.occupancy import view_node
from dra_web.charts import node_map
from dra_web.inventory.loading import load_node
from dra_web.inventory.pages.node_facts import (
    holder_rows,
    kubelet_facts,
    machine_facts,
    node_facts,
    node_state,
    request_rows,
)
from dra_web.inventory.pages.slice_order import slice_order
from dra_web.pages import find_cluster, render_tab


@require_safe
@vary_on_headers("HX-Target")
def node_page(request: HttpRequest, cluster: str, node: str) -> HttpResponse:
    row = find_cluster(cluster)
    loaded = load_node(row, node)
    if node not in loaded.nodes:
        raise Http404(f"{cluster} has no node called {node!r}.")
    view = view_node(loaded, node)
    card = slice_order(request, row, loaded, view) if view.pools else {}
    if request.headers.get("HX-Target") == "slice-strip":
        return render_tab(request, "inventory/slice_order.html", row, "nodes", name=node, **card)
    machine = view.facts.machine
    chart = node_map(view)
    context = {
        "view": view,
        "name": node,
        "state": node_state(view),
        "requests": request_rows(view),
        "labels": sorted(view.node.labels.items()),
        "map": chart if chart.table.rows or (machine and machine.numa_nodes) else None,
        "machine_facts": machine_facts(machine),
        "kubelet_facts": kubelet_facts(view),
        "node_facts": node_facts(view),
        "holders": holder_rows(view),
        "holds_cpus": any(holder.cpus for holder in view.holders),
        "has_topology": bool(machine and machine.cpus),
        "topology_command": f"lstopo --of xml - > {shlex.quote(f'{node}.xml')}",
    }
    return render_tab(request, "inventory/node.html", row, "nodes", **context, **card)
