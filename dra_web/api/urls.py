"""The addresses under /api/."""

from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from dra_web.accounts.access import public
from dra_web.activity.views import EventList
from dra_web.api.errors import no_such_endpoint
from dra_web.history.api import Changes, Export
from dra_web.lint.api import SelectorTester
from dra_web.scaling.api import PolicyEndpoint
from dra_web.search.api import Search

# These two are the same for every installation, and tell nothing of its clusters.
schema = public(SpectacularAPIView.as_view())
docs = public(SpectacularSwaggerSplitView.as_view(url_name="api-schema", title="dra-web REST API"))

urlpatterns = [
    path("v1/", include("dra_web.inventory.api.urls")),
    path("v1/", include("dra_web.runs.api.urls")),
    path("v1/clusters/<str:cluster>/selector/", SelectorTester.as_view(), name="api-selector"),
    path("v1/clusters/<str:cluster>/policy/", PolicyEndpoint.as_view(), name="api-policy"),
    path("v1/clusters/<str:cluster>/search/", Search.as_view(), name="api-search"),
    path("v1/clusters/<str:cluster>/changes/", Changes.as_view(), name="api-changes"),
    path("v1/clusters/<str:cluster>/export/", Export.as_view(), name="api-export"),
    path("v1/activity/", EventList.as_view(), name="api-activity"),
    path("v1/", no_such_endpoint, {"rest": "/"}),
    path("v1/<path:rest>", no_such_endpoint),
    path("schema/", schema, name="api-schema"),
    path("docs/", docs, name="api-docs"),
]
