"""The query parameters of the inventory's lists."""

from django.db.models import QuerySet
from django_filters import rest_framework as filters

from allocator.readers import KINDS
from dra_web.api.filters import WordFilter
from dra_web.inventory.labels import matching_nodes
from dra_web.inventory.models import Claim, Node, Pod, Slice, StoredObject
from dra_web.inventory.text_search import with_key_containing

_ORDERINGS = ["name", "gpus", "free_gpus", "pods"]


class ClusterFilter(filters.FilterSet):
    name = filters.CharFilter()
    q = filters.CharFilter("name", "icontains", label="Part of the name.")


class NodeFilter(ClusterFilter):
    selector = filters.CharFilter(method="by_selector", label="A label selector, as kubectl's -l takes it.")
    schedulable = filters.BooleanFilter()
    device_type = filters.CharFilter("device_types", "icontains", label="Part of the name of a device type.")
    min_free_gpus = filters.NumberFilter("free_gpus", "gte")
    ordering = filters.OrderingFilter(
        fields=_ORDERINGS,
        method="by_fields",
        error_messages={"invalid_choice": f"expected {', '.join(_ORDERINGS)}, or one of them after a minus"},
    )

    def by_selector(self, nodes: QuerySet[Node], _name: str, selector: str) -> QuerySet[Node]:
        return matching_nodes(nodes, selector)

    def by_fields(self, nodes: QuerySet[Node], _name: str, fields: list[str]) -> QuerySet[Node]:
        return nodes.order_by(*filter(None, fields), "name")  # Ties must fall the same way on every page.


class ObjectFilter(filters.FilterSet):
    q = filters.CharFilter(method="by_text", label="Part of `namespace/name`.")
    kind = WordFilter(words=KINDS)
    namespace = filters.CharFilter(method="by_namespace")
    name = filters.CharFilter(method="by_name")
    node = filters.CharFilter()
    driver = filters.CharFilter()
    pool = filters.CharFilter()
    state = WordFilter(
        words=[*Pod.State.values, *Claim.State.values, *Slice.State.values],
        label="Pods: pending, bound or finished. Claims: pending or allocated. Slices: local, shared or per-device.",
    )

    def by_text(self, objects: QuerySet[StoredObject], _name: str, text: str) -> QuerySet[StoredObject]:
        return with_key_containing(objects, [text])

    def by_namespace(self, objects: QuerySet[StoredObject], _name: str, namespace: str) -> QuerySet[StoredObject]:
        """Its keys are one stretch of the index, since `0` follows `/`."""
        return objects.filter(namespace=namespace, key__range=(f"{namespace}/", f"{namespace}0"))

    def by_name(self, objects: QuerySet[StoredObject], _name: str, name: str) -> QuerySet[StoredObject]:
        """By way of the key, which is indexed."""
        return with_key_containing(objects, [name]).filter(name=name)


class TopologyFilter(filters.FilterSet):
    file_format = filters.CharFilter("format")
    q = filters.CharFilter("file", "icontains", label="Part of the file's name.")
