from django.urls import path

from dra_web.history import pages

urlpatterns = [
    path("clusters/<str:cluster>/history/", pages.history, name="history"),
    path("clusters/<str:cluster>/history/<int:revision>/", pages.changes, name="changes"),
    path("clusters/<str:cluster>/freshness/", pages.freshness, name="freshness"),
]
