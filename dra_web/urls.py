"""Every address. Each app's pages and endpoints have their own list."""

from django.urls import include, path

from dra_web import monitoring
from dra_web.activity.views import activity
from dra_web.middleware import server_error

handler500 = server_error

urlpatterns = [
    path("api/", include("dra_web.api.urls")),
    path("healthz", monitoring.health, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("activity/", activity, name="activity"),
    path("", include("dra_web.accounts.urls")),
    path("", include("dra_web.inventory.pages.urls")),
    path("", include("dra_web.runs.pages.urls")),
    path("", include("dra_web.lint.urls")),
    path("", include("dra_web.history.urls")),
    path("", include("dra_web.search.urls")),
    path("", include("dra_web.scaling.urls")),
]
