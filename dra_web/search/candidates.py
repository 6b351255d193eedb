"""A search of a stored cluster: the database picks the few objects that can be among the first matches."""

from django.db.models import Q, QuerySet
from django.db.models.functions import Length

from allocator.analysis.search import Found, Query, Word, may_share_a_match, parse_query, search
from allocator.dra.reach import SlicesByNode
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.meta import KubernetesObject
from allocator.model.nodes import Node as NodeObject
from dra_web.database import chunks
from dra_web.inventory.loading import bare_nodes, decode, load_nodes
from dra_web.inventory.models import Attachment, Claim, Cluster, Node, Pod
from dra_web.inventory.text_search import NODES_AND_DEVICES, PLUGIN_DEVICE_FILES, contains, with_key_containing


def search_stored(cluster: Cluster, text: str, limit: int) -> Found:
    if not (query := parse_query(text)):
        return Found()
    count = limit + 1  # One more shows that the list was cut short.
    nodes = cluster.nodes.order_by(Length("name"), "name")
    likely = nodes.filter(NODES_AND_DEVICES.may_hold([word.text for word in query if not word.is_card]))
    with_devices = _named_nodes(nodes, query) or [
        *likely.filter(_has_matching_device(query)).values_list("name", flat=True)[:count],
        *_nodes_with_plugin_ids(cluster, query, count),
    ]
    view = load_nodes(cluster, with_devices, cluster.revision)
    by_name = likely.filter(*(contains("name", word.text) for word in query))[:count]
    others = [*bare_nodes(by_name), *_reaching_shared(view, nodes, query)]
    objects = [*(node for node in others if node.name not in view.nodes), *_pods_and_claims(cluster, query, count)]
    return search(view.changed(put=objects), query, limit)


def _pods_and_claims(cluster: Cluster, query: Query, count: int) -> list[KubernetesObject]:
    queries = []
    for model in (Pod, Claim):
        objects = model.objects.current(cluster)
        matches = with_key_containing(objects, [word.text for word in query]).order_by(Length("key"), "key")
        # Keys first, so that a scan reads only an index. And no subquery: PostgreSQL, while it has no statistics on a
        # cluster, would run one again for each row.
        queries.append(objects.filter(key__in=list(matches.values_list("key", flat=True)[:count])))
    return list(decode(*queries))


def _named_nodes(nodes: QuerySet[Node], query: Query) -> list[str]:
    """Those whose whole name is one of several words."""
    if len(query) == 1:
        return []
    return list(nodes.filter(name__in=[word.text for word in query]).values_list("name", flat=True))


def _has_matching_device(query: Query) -> Q:
    """`matches_device`, for all of a node's devices together."""
    condition = Q(*map(_in_terms, query), _connector=Q.OR)
    for word in query:
        condition &= _in_terms(word) if word.is_card else contains("name", word.text) | _in_terms(word)
    return condition


def _in_terms(word: Word) -> Q:
    return contains("device_names", word.in_names) | (contains("device_ids", word.text) if word.in_ids else Q())


def _nodes_with_plugin_ids(cluster: Cluster, query: Query, count: int) -> list[str]:
    """Those whose PodResources files may hold one of the words as a device's id."""
    names: list[str] = []
    with_devices = cluster.topologies.filter(body__contains="pluginDevices")
    for word in (word for word in query if word.in_ids):
        files = with_devices.filter(PLUGIN_DEVICE_FILES.may_hold([word.text]), contains("body", word.text))
        for ids in chunks(files.values_list("id", flat=True)):
            attachments = Attachment.objects.current(cluster).filter(topology__in=ids)
            names += attachments.order_by(Length("node"), "node").values_list("node", flat=True).distinct()[:count]
    return names


def _reaching_shared(view: EngineCluster, nodes: QuerySet[Node], query: Query) -> list[NodeObject]:
    """A device that is local to no node is seen only from one that reaches it, so each such slice needs one."""
    shared = [item for item in view.slices.values() if may_share_a_match(item, query)]
    if not shared:
        return []
    reach, unseen = SlicesByNode(shared), {item.name for item in shared}
    found = []
    for node in bare_nodes(nodes):
        if seen := unseen.intersection(item.name for item in reach.reaching(node)):
            found.append(node)
            unseen -= seen
        if not unseen:
            break
    return found
