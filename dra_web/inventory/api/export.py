"""A node's slices, written again in another order."""

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from allocator.analysis.ordering.export import export_slices
from allocator.analysis.ordering.manifests import to_yaml
from allocator.dra.ordering import parse_ordering
from allocator.model.base import to_json
from dra_web.api.errors import ProblemSerializer
from dra_web.api.views import ClusterEndpoint
from dra_web.inventory.loading import load_node

_ONLY_STORED_FIELDS = "Only the fields that dra-web stores are here; `dra-web order` on the original file keeps all."


class ExportOptionsSerializer(serializers.Serializer[object]):
    order = serializers.CharField(default="smallest-fit", help_text="As for `dra-web order --by`.")
    driver = serializers.CharField(default="", allow_blank=True, help_text="Only this driver's pools.")
    output = serializers.ChoiceField(["json", "yaml"], default="json")


class NodeExport(ClusterEndpoint):
    @extend_schema(
        parameters=[ExportOptionsSerializer],
        responses={
            (200, "application/json"): OpenApiTypes.OBJECT,
            (200, "application/yaml"): OpenApiTypes.STR,
            400: ProblemSerializer,
        },
    )
    def get(self, request: Request, cluster: str, node: str) -> HttpResponse:
        """The pools that a node can use, as a List of ResourceSlices that make the scheduler follow an ordering."""
        asked = self.parsed_query(ExportOptionsSerializer)
        order, driver, output = asked["order"], asked["driver"], asked["output"]
        loaded = load_node(self.cluster, node)
        if node not in loaded.nodes:
            raise Http404(f"{cluster} has no node called {node!r}.")
        export = export_slices(loaded, parse_ordering(order), node=node, driver=driver)
        notes = [warning.message for warning in export.warnings] + [_ONLY_STORED_FIELDS]
        body = to_yaml(export.manifest(), notes) if output == "yaml" else to_json(export.manifest())
        disposition = content_disposition_header(True, f"{node}-slices.{output}") or ""
        return HttpResponse(body, f"application/{output}", headers={"Content-Disposition": disposition})
