"""Every address. Each app's pages and endpoints have their own list."""

from django.urls import include, path

urlpatterns = [
    path("", include("dra_web.accounts.sign_in")),
]
