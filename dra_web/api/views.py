"""What the endpoints under one cluster share."""

from functools import cached_property
from typing import Any

from django.http import Http404
from rest_framework.generics import GenericAPIView

from dra_web.inventory.models import Cluster


class ClusterEndpoint(GenericAPIView[Any]):
    @cached_property
    def cluster(self) -> Cluster:
        if getattr(self, "swagger_fake_view", False):  # The schema asks for querysets to learn their models.
            return Cluster(pk=0)
        name = self.kwargs["cluster"]
        if cluster := Cluster.objects.filter(name=name).first():
            return cluster
        raise Http404(f"There is no cluster called {name!r}.")
