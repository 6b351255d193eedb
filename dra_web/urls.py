"""Every address. Each app's pages and endpoints have their own list."""

from django.urls import include, path

from dra_web import monitoring

urlpatterns = [
    path("api/", include("dra_web.api.urls")),
    path("healthz", monitoring.health, name="health"),
    path("metrics", monitoring.metrics, name="metrics"),
    path("", include("dra_web.accounts.sign_in")),
    path("", include("dra_web.inventory.pages.urls")),
    path("", include("dra_web.runs.pages.urls")),
    path("", include("dra_web.lint.urls")),
    path("", include("dra_web.history.urls")),
    path("", include("dra_web.search.urls")),
    path("", include("dra_web.scaling.urls")),
]
