"""What the endpoints under one cluster share."""

from functools import cached_property
from typing import Any

from django.http import Http404
from rest_framework.generics import GenericAPIView
from rest_framework.serializers import Serializer

from dra_web.inventory.finding import find_cluster, refuse_if_past
from dra_web.inventory.models import Cluster


class ClusterEndpoint(GenericAPIView[Any]):
    @cached_property
    def cluster(self) -> Cluster:
        if getattr(self, "swagger_fake_view", False):  # The schema asks for querysets to learn their models.
            return Cluster(pk=0)
        cluster = find_cluster(self.kwargs["cluster"])
        if self.request.method == "DELETE":
            refuse_if_past(cluster)
        return cluster

    def get_object(self) -> Any:
        try:
            return super().get_object()
        except Http404:
            wanted = self.kwargs[self.lookup_url_kwarg or self.lookup_field]
            kind = self.get_queryset().model._meta.verbose_name
            raise Http404(f"{self.cluster} has no {kind} {wanted!r}.") from None

    def parsed_query(self, serializer: type[Serializer[object]]) -> dict[str, Any]:
        """The query's parameters, checked and with their defaults."""
        asked = serializer(data=self.request.query_params.dict())
        asked.is_valid(raise_exception=True)
        return dict(asked.validated_data)
