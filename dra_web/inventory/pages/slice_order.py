"""The slice order card of a node's page: an ordering to view it in, and a claim to trace through it."""

from django.db.models import QuerySet
from django.http import HttpRequest

from allocator.analysis.node_usage import view_in_order
from allocator.analysis.occupancy import NodeView
from allocator.analysis.ordering.export import export_slices
from allocator.analysis.ordering.trace import Trace, trace_claim
from allocator.dra.ordering import KUBERNETES, ORDERINGS, Ordering, parse_ordering, random_order_notice
from allocator.model.claims import ResourceClaim, ResourceClaimTemplate
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.errors import InputError
from dra_web.charts import colour_choices, slice_strip
from dra_web.inventory.models import Claim, Cluster, StoredObject

_CLAIMS_OFFERED = 100  # Of each kind. The address takes any.
_TEMPLATE = "template:"
_Choices = dict[str, dict[str, str]]  # Labels by value, in groups.


def slice_order(request: HttpRequest, row: Cluster, cluster: EngineCluster, view: NodeView) -> dict[str, object]:
    """What inventory/slice_order.html shows."""
    node, attributes = view.node.name, colour_choices(view)
    colour = request.GET["colour"] if request.GET.get("colour") in attributes else ""
    ordering, claim, trace, problem = KUBERNETES, "", None, ""
    try:  # What was taken before a refusal stands, so that the controls always say what is drawn.
        asked = parse_ordering(request.GET.get("order") or KUBERNETES.text)
        if asked.text != KUBERNETES.text:
            view = view_in_order(cluster, node, asked)
        ordering = asked
        if choice := request.GET.get("claim"):
            claim, trace = choice, _trace(row, cluster, node, choice, ordering)
    except InputError as error:
        problem = str(error)
    return {
        "strip": slice_strip(view, colour, trace.marks if trace else None),
        "colour": colour,
        "colour_choices": attributes,
        "ordering": ordering,
        "order_choices": _including(_order_choices(attributes), ordering.text),
        "claim": claim,
        "claim_choices": _including(_claim_choices(row, node), claim),
        "trace": trace,
        "order_problem": problem,
        "export_problem": _export_problem(cluster, ordering, node),
        "random_order": random_order_notice([view.node]),
    }


def _trace(row: Cluster, cluster: EngineCluster, node: str, choice: str, ordering: Ordering) -> Trace:
    """An allocated claim is put to the node again as if it had let go."""
    kind = ResourceClaimTemplate if choice.startswith(_TEMPLATE) else ResourceClaim
    stored = StoredObject.objects.current(row).filter(kind=kind.KIND, key=choice.removeprefix(_TEMPLATE)).first()
    item = stored and stored.value
    if isinstance(item, ResourceClaimTemplate):
        return trace_claim(cluster, node, item.spec.spec, ordering)
    if isinstance(item, ResourceClaim):
        return trace_claim(cluster.changed(remove=[item]), node, item.spec, ordering)
    raise InputError(f"there is no {kind.KIND} called {choice.removeprefix(_TEMPLATE)[:300]}")


def _export_problem(cluster: EngineCluster, ordering: Ordering, node: str) -> str:
    """Why the slices cannot be exported in this ordering, if they cannot."""
    try:
        if ordering.text != KUBERNETES.text:
            export_slices(cluster, ordering, node=node)
    except InputError as error:
        return error.problem
    return ""


def _order_choices(attributes: list[str]) -> _Choices:
    return {
        "Orderings": {name: name for name in ORDERINGS if name not in ("attribute", "shuffled")},
        "As before Kubernetes 1.36": {f"shuffled:{seed}": f"shuffled:{seed}" for seed in (1, 2, 3)},
        "By attribute, rising": {f"attribute:{name}": f"{name} ↑" for name in attributes},
        "By attribute, falling": {f"attribute:-{name}": f"{name} ↓" for name in attributes},
    }


def _claim_choices(row: Cluster, node: str) -> _Choices:
    claims = Claim.objects.current(row)
    groups: dict[str, tuple[str, QuerySet[StoredObject]]] = {
        "Pending claims": ("", claims.filter(state=Claim.State.PENDING)),
        "Templates": (_TEMPLATE, StoredObject.objects.current(row).filter(kind=ResourceClaimTemplate.KIND)),
        "Allocated here, tried again": ("", claims.filter(node=node)),
    }
    return {
        group: {prefix + key: key for key in rows.values_list("key", flat=True)[:_CLAIMS_OFFERED]}
        for group, (prefix, rows) in groups.items()
    }


def _including(choices: _Choices, chosen: str) -> _Choices:
    """The address may name a value that the list does not offer."""
    is_offered = not chosen or any(chosen in group for group in choices.values())
    return choices if is_offered else {"From the address": {chosen: chosen}} | choices
