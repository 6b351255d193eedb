"""From the name in an address to a cluster. NAME@REVISION is a read-only view of the cluster as it was."""

from django.http import Http404

from allocator.model.names import near_miss
from dra_web.inventory.models import Cluster


def find_cluster(address: str) -> Cluster:
    name, at, digits = address.partition("@")
    cluster = Cluster.objects.select_related("feed").filter(name=name).first()
    if cluster is None:
        similar = near_miss(name, list(Cluster.objects.values_list("name", flat=True)))
        raise Http404(f"There is no cluster called {name!r}." + (f" Did you mean {similar!r}?" if similar else ""))
    if not at:
        return cluster
    if not (digits.isdecimal() and len(digits) < 19 and 0 < int(digits) <= cluster.revision):
        raise Http404(f"{name} has no revision {digits!r}.")
    past = cluster.revisions.filter(number=int(digits)).first()
    if past is None:
        raise Http404(f"Revision {digits} of {name} is no longer kept.")
    cluster.past, cluster.name, cluster.revision, cluster.updated = past, past.address, past.number, past.created
    cluster.counts, cluster.pending_pods, cluster.usage = past.counts, past.pending_pods, past.usage
    return cluster


def refuse_if_past(cluster: Cluster) -> None:
    if cluster.past:
        raise Http404(f"{cluster} is a view of one revision, and cannot be changed. Use {cluster.own_name}.")
