from django.urls import include, path

from dra_web.inventory.pages import clusters, fleet, lists, overview, uploads
from dra_web.inventory.pages.node import node_page

_of_one_cluster = [
    path("", overview.overview, name="cluster"),
    path("fleet/", fleet.fleet, name="fleet"),
    path("nodes/", lists.nodes, name="nodes"),
    path("nodes/<path:node>/", node_page, name="node"),
    path("pods/", lists.pods, name="pods"),
    path("claims/", lists.claims, name="claims"),
    path("slices/", lists.slices, name="slices"),
    path("topologies/", lists.topologies, name="topologies"),
    path("topologies/<int:attachment>/detach/", uploads.detach, name="detach"),
    path("upload/", uploads.upload, name="upload"),
    path("delete/", clusters.delete, name="delete-cluster"),
]

urlpatterns = [
    path("", clusters.clusters, name="clusters"),
    path("new/", uploads.new_cluster, name="new-cluster"),
    path("demo/", clusters.demo, name="demo"),
    path("clusters/<str:cluster>/", include(_of_one_cluster)),
]
