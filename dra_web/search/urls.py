from django.urls import path

from dra_web.search import pages

urlpatterns = [
    path("search/", pages.results, name="search-anywhere"),
    path("clusters/<str:cluster>/search/", pages.results, name="search"),
]
