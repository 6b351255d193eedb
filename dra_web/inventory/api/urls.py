"""The inventory's addresses under /api/v1/."""

from django.urls import include, path

from dra_web.inventory.api import views
from dra_web.inventory.api.export import NodeExport
from dra_web.inventory.models import Claim, DeviceClass, Pod, Slice

of_cluster = [
    path("", views.ClusterDetail.as_view(), name="api-cluster"),
    path("revisions/", views.RevisionList.as_view(), name="api-revisions"),
    path("nodes/", views.NodeList.as_view(), name="api-nodes"),
    path("nodes/<str:node>/", views.NodeDetail.as_view(), name="api-node"),
    path("nodes/<path:node>/export/", NodeExport.as_view(), name="api-node-export"),
    path("topologies/", views.TopologyList.as_view(), name="api-topologies"),
    path("topologies/<int:id>/", views.TopologyDetail.as_view(), name="api-topology"),
    path("slices/", views.ObjectList.as_view(model=Slice), name="api-slices"),
    path("classes/", views.ObjectList.as_view(model=DeviceClass), name="api-classes"),
    path("claims/", views.ObjectList.as_view(model=Claim), name="api-claims"),
    path("pods/", views.ObjectList.as_view(model=Pod), name="api-pods"),
    path("objects/", views.ObjectList.as_view(), name="api-objects"),
]

urlpatterns = [
    path("clusters/", views.ClusterList.as_view(), name="api-clusters"),
    path("clusters/<str:cluster>/", include(of_cluster)),
]
