"""A search of a stored cluster: the database picks the few objects that can be among the first matches."""

from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from allocator.analysis.search import Found, Query, Word, may_share_a_match, parse_query, search
from allocator.dra.reach import SlicesByNode
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.errors import InputError
from allocator.model.nodes import Node as NodeObject
from dra_web.inventory.loading import bare_nodes, decode, load_nodes
from dra_web.inventory.models import Claim, Cluster, Node, Pod, StoredObject


def search_stored(cluster: Cluster, text: str, limit: int) -> Found:
    if "\0" in text:
        raise InputError("a search cannot hold a NUL character")
    if not (query := parse_query(text)):
        return Found()
    enough = limit + 1  # One more shows that the list was cut short.
    nodes = cluster.nodes.order_by(Length("name"), "name")
    view = load_nodes(cluster, _nodes_with_devices(nodes, query, enough), cluster.revision)
    by_name = bare_nodes(nodes.filter(_has_all("name", query))[:enough])
    bare = [node for node in (*by_name, *_reaching_shared(view, nodes, query)) if node.name not in view.nodes]
    objects = decode(*(_by_key(model.objects.current(cluster), query, enough) for model in (Pod, Claim)))
    return search(view.changed(put=[*bare, *objects]), query, limit)


def _has_all(field: str, query: Query) -> Q:
    return Q(*((f"{field}__icontains", word.text) for word in query))


def _by_key(rows: QuerySet[StoredObject], query: Query, count: int) -> QuerySet[StoredObject]:
    first = rows.filter(_has_all("key", query)).order_by(Length("key"), "key").values("id")[:count]
    return StoredObject.objects.filter(id__in=first)  # So that the scan reads only the index of keys.


def _on_a_device(word: Word) -> Q:
    return Q(device_names__contains=word.in_names) | (Q(device_ids__contains=word.text) if word.in_ids else Q())


def _nodes_with_devices(nodes: QuerySet[Node], query: Query, count: int) -> list[str]:
    names = nodes.values_list("name", flat=True)
    if len(query) > 1 and (named := list(names.filter(name__in=[word.text for word in query]))):
        return named
    each = (_on_a_device(word) | (Q() if word.is_card else Q(name__icontains=word.text)) for word in query)
    return list(names.filter(Q(*map(_on_a_device, query), _connector=Q.OR), *each)[:count])


def _reaching_shared(view: EngineCluster, nodes: QuerySet[Node], query: Query) -> list[NodeObject]:
    """A device that is local to no node is seen only from one that reaches it, so each such slice needs one."""
    shared = [item for item in view.slices.values() if may_share_a_match(item, query)]
    unseen = {item.name for item in shared}
    reach, found = SlicesByNode(shared), []
    for node in bare_nodes(nodes) if unseen else ():
        if seen := unseen.intersection(item.name for item in reach.reaching(node)):
            found.append(node)
            if not (unseen := unseen - seen):
                break
    return found
