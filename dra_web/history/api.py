"""History over REST. Any address under a cluster takes `NAME@REVISION` for its name."""

from typing import get_args

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dra_web.api.errors import ProblemSerializer
from dra_web.api.schema import ValueField
from dra_web.api.views import ClusterEndpoint
from dra_web.history.changes import Verb, changes_between, earlier_revision, with_differences
from dra_web.history.differences import FieldChange
from dra_web.history.exporting import export_cluster

VERBS = get_args(Verb)


class ChangeFilterSerializer(serializers.Serializer[object]):
    since = serializers.IntegerField(default=None, min_value=0, help_text="Default: the last kept before this one.")
    kind = serializers.CharField(default="", allow_blank=True, help_text="A kind of object, or NodeFile.")
    change = serializers.ChoiceField(VERBS, default="", allow_blank=True)
    q = serializers.CharField(default="", allow_blank=True, help_text="Part of `namespace/name`, or a node's name.")


class ChangeSerializer(serializers.Serializer[object]):
    kind = serializers.CharField()
    key = serializers.CharField()
    node = serializers.CharField()
    change = serializers.ChoiceField(VERBS)
    differences = ValueField(list[FieldChange], help_text="The first 20 fields that differ.")
    more_differences = serializers.BooleanField()


class Changes(ClusterEndpoint):
    serializer_class = ChangeSerializer

    @extend_schema(
        parameters=[ChangeFilterSerializer],
        responses={200: ChangeSerializer(many=True), 400: ProblemSerializer},
        filters=False,
    )
    def get(self, request: Request, cluster: str) -> Response:
        """What differs from an earlier revision."""
        asked = self.parsed_query(ChangeFilterSerializer)
        earlier = earlier_revision(self.cluster, asked["since"])
        changes = changes_between(self.cluster, earlier, kind=asked["kind"], verb=asked["change"], text=asked["q"])
        page = with_differences(self.paginate_queryset(changes) or ())
        return self.get_paginated_response(ChangeSerializer(page, many=True).data)


class Export(ClusterEndpoint):
    @extend_schema(responses={(200, "application/gzip"): OpenApiTypes.BINARY})
    def get(self, request: Request, cluster: str) -> HttpResponse:
        """The objects, node files and policy, as one file that an upload reads back."""
        name = f"{self.cluster.own_name}-{self.cluster.revision}.json.gz"
        headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
        return HttpResponse(export_cluster(self.cluster), "application/gzip", headers=headers)
