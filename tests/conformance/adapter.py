"""Connects the conformance runner to the engine's public API."""

from allocator.model.causes import Cause
from allocator.model.cluster import Cluster
from allocator.readers import read_objects
from allocator.sharing import CardResource


def fit(question):
    (pod,) = read_objects([question["pod"]])
    cluster = Cluster([*read_objects(question["objects"]), pod])
    cards = CardResource(cluster)
    need = cards.need(pod)
    verdicts = {node: cards.fit(need, node) for node in cluster.nodes}
    grants = {node: verdict for node, verdict in verdicts.items() if not isinstance(verdict, Cause)}
    if not grants:
        return {"node": None, "reasons": {node: dict(cause.reasons) for node, cause in verdicts.items()}}
    node = max(grants, key=lambda node: grants[node].rank)
    devices = {}
    for share in grants[node].shares:
        devices.setdefault(share.container, []).append({"id": share.card, "memory": share.memory, "cores": share.cores})
    return {"node": node, "devices": devices}
