"""The search's endpoint."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from allocator.analysis.search import Found
from dra_web.api.errors import ProblemSerializer
from dra_web.api.schema import ValueSerializer
from dra_web.api.views import ClusterEndpoint
from dra_web.search.candidates import search_stored


class SearchSerializer(serializers.Serializer[object]):
    q = serializers.CharField(default="", allow_blank=True, help_text="Such as `h100-a gpu-3`, a UUID or a name.")
    limit = serializers.IntegerField(default=20, min_value=1, max_value=100, help_text="Of each kind.")


class FoundSerializer(ValueSerializer):
    types = (Found,)


class Search(ClusterEndpoint):
    @extend_schema(parameters=[SearchSerializer], responses={200: FoundSerializer, 400: ProblemSerializer})
    def get(self, request: Request, cluster: str) -> Response:
        """Find nodes, pods, claims and devices, with who holds each device."""
        asked = self.parsed_query(SearchSerializer)
        return Response(search_stored(self.cluster, asked["q"], asked["limit"]))
