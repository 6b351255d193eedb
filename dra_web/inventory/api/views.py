"""The inventory's endpoints."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics
from rest_framework.request import Request
from rest_framework.response import Response

from dra_web.accounts.access import requires
from dra_web.accounts.models import Role
from dra_web.activity.models import Action
from dra_web.activity.recording import record
from dra_web.api.views import ClusterEndpoint
from dra_web.inventory import filtersets, topologies
from dra_web.inventory.api import serializers
from dra_web.inventory.counting import counted
from dra_web.inventory.importing import detach_topology
from dra_web.inventory.models import Cluster, Node, Revision, StoredObject, Topology
from dra_web.inventory.node_detail import describe_node
from dra_web.runs.jobs import delete_cluster


class ClusterList(generics.ListCreateAPIView[Cluster]):
    """Clusters. A new one is empty until files are uploaded to it."""

    queryset = Cluster.objects.select_related("feed")
    serializer_class = serializers.ClusterSerializer
    filterset_class = filtersets.ClusterFilter


@requires(Role.ADMIN, "DELETE")
class ClusterDetail(ClusterEndpoint, generics.RetrieveDestroyAPIView[Cluster]):
    """A cluster. Deleting it, which takes an admin, also deletes its revisions and runs."""

    serializer_class = serializers.ClusterSerializer

    def get_object(self) -> Cluster:
        return self.cluster

    def perform_destroy(self, instance: Cluster) -> None:
        delete_cluster(instance, self.request.user.get_username())


class RevisionList(ClusterEndpoint, generics.ListAPIView[Revision]):
    """What each import did, newest first."""

    serializer_class = serializers.RevisionSerializer
    filterset_fields = ["number", "author"]

    def get_queryset(self) -> QuerySet[Revision]:
        return self.cluster.revisions.all()


class CountedList(ClusterEndpoint):
    """A list of the rows that imports keep count of."""

    def paginate_queryset(self, queryset: Any) -> list[Any] | None:
        return super().paginate_queryset(counted(self.cluster, queryset, self.request.query_params))


class NodeList(CountedList, generics.ListAPIView[Node]):
    """Nodes, with the use of each device type."""

    serializer_class = serializers.NodeSerializer
    filterset_class = filtersets.NodeFilter

    def get_queryset(self) -> QuerySet[Node]:
        return self.cluster.nodes.all()


class NodeDetail(ClusterEndpoint, generics.RetrieveAPIView[Node]):
    """A node's hardware, pinned CPUs and devices, and who holds each."""

    serializer_class = serializers.NodeDetailSerializer
    lookup_field = "name"
    lookup_url_kwarg = "node"

    def get_queryset(self) -> QuerySet[Node]:
        return self.cluster.nodes.all()

    def retrieve(self, request: Request, *args: object, **kwargs: object) -> Response:
        return Response(self.get_serializer(describe_node(self.cluster, self.get_object())).data)


class ObjectList(CountedList, generics.ListAPIView[StoredObject]):
    """Stored objects as they are now."""

    model = StoredObject
    serializer_class = serializers.ObjectSerializer
    filterset_class = filtersets.ObjectFilter

    def get_queryset(self) -> QuerySet[StoredObject]:
        return self.model.objects.current(self.cluster).order_by("kind", "key")


class TopologyList(ClusterEndpoint, generics.ListAPIView[Topology]):
    """The node files in use. Each is listed once, however many nodes it serves."""

    serializer_class = serializers.TopologySerializer
    filterset_class = filtersets.TopologyFilter

    def get_queryset(self) -> QuerySet[Topology]:
        return topologies.in_use(self.cluster).defer("body")


class TopologyDetail(ClusterEndpoint, generics.RetrieveDestroyAPIView[Topology]):
    """What a node file says. Deleting it takes it off its nodes, in a new revision."""

    serializer_class = serializers.TopologyDetailSerializer
    lookup_field = "id"

    def get_queryset(self) -> QuerySet[Topology]:
        return topologies.in_use(self.cluster)

    def perform_destroy(self, instance: Topology) -> None:
        author = self.request.user.get_username()
        detach_topology(self.cluster, instance, author=author)
        record(author, Action.DELETED, f"node file {instance}", self.cluster.name)
