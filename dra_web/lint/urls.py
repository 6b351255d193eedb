from django.urls import path

from dra_web.lint import findings, tester

urlpatterns = [
    path("clusters/<str:cluster>/lint/", findings.findings, name="lint"),
    path("clusters/<str:cluster>/lint/panel/", findings.panel, name="lint-panel"),
    path("clusters/<str:cluster>/what-if/selector/", tester.tester, name="selector-tester"),
    path("clusters/<str:cluster>/what-if/selector/verdict/", tester.verdict, name="selector-verdict"),
]
