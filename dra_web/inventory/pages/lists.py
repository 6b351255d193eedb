"""The searchable lists. They take the same query parameters as the API's."""

from functools import reduce
from operator import or_

from django.core.paginator import Page
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from allocator.model.errors import InputError
from dra_web.inventory.counting import counted
from dra_web.inventory.filtersets import NodeFilter, ObjectFilter
from dra_web.inventory.models import Attachment, Claim, Cluster, Node, Pod, Slice, StoredObject
from dra_web.pages import PAGE_SIZE, find_cluster, page_of, render_tab
from dra_web.runs.automatic import fresh_baseline
from dra_web.runs.results import verdicts_for


def node_list(request: HttpRequest, cluster: Cluster, size: int = PAGE_SIZE) -> dict[str, object]:
    """What inventory/parts/nodes.html shows. Its one search box takes a name or a label selector."""
    query = request.GET.dict()
    found: QuerySet[Node] = cluster.nodes
    if any(sign in query.get("q", "") for sign in "=!("):
        query["selector"] = query.pop("q")
    if any(usage.type == query.get("device_type") for usage in cluster.types):
        found = _with_device_type(found, query.pop("device_type"))
    context: dict[str, object] = {"device_types": [(usage.type, usage.type) for usage in cluster.types]}
    try:
        return context | {"page": page_of(request, counted(cluster, NodeFilter(query, found).qs, request.GET), size)}
    except InputError as error:
        return context | {"search_problem": error.problem}


def _with_device_type(nodes: QuerySet[Node], name: str) -> QuerySet[Node]:
    """By the whole name, or an A10 would find A100s, and also as a node label spells it."""
    spellings = {name, name.replace(" ", "-"), name.replace(" ", "_")}
    return nodes.filter(reduce(or_, (Q(device_types__icontains=f"\n{spelling}\n") for spelling in spellings)))


def _objects_page(request: HttpRequest, cluster: Cluster, model: type[StoredObject]) -> Page[StoredObject]:
    found = ObjectFilter(request.GET, model.objects.current(cluster)).qs
    return page_of(request, counted(cluster, found, request.GET))


def nodes(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    return render_tab(request, "inventory/nodes.html", row, "nodes", **node_list(request, row))


def pods(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    page = _objects_page(request, row, Pod)
    verdicts = verdicts_for(fresh_baseline(row), [pod.key for pod in page if pod.state == Pod.State.PENDING])
    rows = [(pod, verdicts.get(pod.key)) for pod in page]
    return render_tab(request, "inventory/pods.html", row, "pods", page=page, rows=rows, states=Pod.State.choices)


def claims(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    page = _objects_page(request, row, Claim)
    return render_tab(request, "inventory/claims.html", row, "claims", page=page, states=Claim.State.choices)


def slices(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    page = _objects_page(request, row, Slice)
    return render_tab(request, "inventory/slices.html", row, "slices", page=page, states=Slice.State.choices)


def topologies(request: HttpRequest, cluster: str) -> HttpResponse:
    row, text = find_cluster(cluster), request.GET.get("q", "").strip()
    found = Attachment.objects.current(row).select_related("topology")
    if text:
        fields = ("node", "selector", "topology__file", "topology__format")
        found = found.filter(reduce(or_, (Q((f"{field}__icontains", text)) for field in fields)))
    return render_tab(request, "inventory/topologies.html", row, "topologies", page=page_of(request, found))
