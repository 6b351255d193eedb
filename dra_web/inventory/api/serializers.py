"""The inventory's JSON."""

from typing import Any

from rest_framework import serializers

from allocator.analysis.occupancy import NodeSummary, TypeUsage
from allocator.cpu.views import Pinning
from allocator.dra.inventory import PoolView
from allocator.model.cards import CardView
from allocator.model.facts import NodeFacts
from allocator.model.nodes import Node as NodeObject
from dra_web.api.schema import StoredJsonField, ValueField
from dra_web.inventory.models import Cluster, Feed, Node, Revision, StoredObject, Topology


def counts_field(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), read_only=True, help_text=help_text)


class FeedSerializer(serializers.ModelSerializer[Feed]):
    is_current = serializers.BooleanField()
    problem = serializers.CharField(source="why_not_current", help_text="Why it is not current.")
    absent = serializers.ListField(child=serializers.CharField(), help_text="Resources that the server lacks.")
    warnings = serializers.ListField(child=serializers.CharField(), help_text="What it has that is not followed.")

    class Meta:
        model = Feed
        fields = ["server", "is_current", "current_at", "problem", "absent", "warnings"]


class ClusterSerializer(serializers.ModelSerializer[Cluster]):
    counts = counts_field("Objects by kind.")
    usage = ValueField(list[TypeUsage], read_only=True)
    live = FeedSerializer(read_only=True, allow_null=True, help_text="Null unless `dra-web sync` feeds it.")

    class Meta:
        model = Cluster
        fields = ["name", "revision", "created", "updated", "counts", "pending_pods", "usage", "live"]


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    revision = serializers.IntegerField(source="number")
    files = serializers.ListField(child=serializers.CharField())
    read = counts_field("Objects by kind, and node files by format.")
    skipped = counts_field("Objects that play no part, by kind.")
    warnings = serializers.ListField(child=serializers.CharField())
    usage = ValueField(list[TypeUsage])
    counts = counts_field("Objects by kind afterwards.")

    class Meta:
        model = Revision
        fields = [
            *("revision", "created", "author", "files", "read", "skipped", "warnings"),
            *("added", "changed", "removed", "usage", "counts", "pending_pods"),
        ]


class NodeSerializer(serializers.ModelSerializer[Node]):
    labels = serializers.DictField(child=serializers.CharField())
    usage = ValueField(NodeSummary)

    class Meta:
        model = Node
        fields = ["name", "labels", "schedulable", "gpus", "free_gpus", "pods", "usage"]


class NodeDetailSerializer(NodeSerializer):
    object = ValueField(NodeObject)
    facts = ValueField(NodeFacts, help_text="What its node files say, added up.")
    pinning = ValueField(Pinning | None)
    pools = ValueField(list[PoolView], help_text="In the order that the scheduler tries them.")
    cards = ValueField(list[CardView], help_text="Those that HAMi shares.")

    class Meta(NodeSerializer.Meta):
        fields = [*NodeSerializer.Meta.fields, "object", "facts", "pinning", "pools", "cards"]


class ObjectSerializer(serializers.ModelSerializer[StoredObject]):
    object = StoredJsonField(dict[str, Any], source="body", help_text="The fields that are kept, spelled as in v1.")

    class Meta:
        model = StoredObject
        fields = ["kind", "key", "namespace", "name", "node", "driver", "pool", "state", "derived", "since", "object"]


class TopologySerializer(serializers.ModelSerializer[Topology]):
    nodes = serializers.ListField(child=serializers.CharField(), help_text="Those that it is attached to by name.")
    selectors = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = Topology
        fields = ["id", "format", "file", "nodes", "selectors"]


class TopologyDetailSerializer(TopologySerializer):
    facts = ValueField(NodeFacts, source="value.facts")

    class Meta(TopologySerializer.Meta):
        fields = [*TopologySerializer.Meta.fields, "facts"]
