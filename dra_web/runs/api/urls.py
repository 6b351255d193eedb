"""The addresses of uploads and runs under /api/v1/."""

from django.urls import path

from dra_web.runs.api import results, views

urlpatterns = [
    path("clusters/<str:cluster>/uploads/", views.Uploads.as_view(), name="api-uploads"),
    path("clusters/<str:cluster>/runs/", views.ClusterRuns.as_view(), name="api-cluster-runs"),
    path("runs/", views.RunList.as_view(), name="api-runs"),
    path("runs/<int:id>/", views.RunDetail.as_view(), name="api-run"),
    path("runs/<int:id>/report/", results.RunReport.as_view(), name="api-run-report"),
    path("runs/<int:id>/pods/", views.RunPods.as_view(), name="api-run-pods"),
    path("runs/<int:id>/files/<str:file>", results.RunFile.as_view(), name="api-run-file"),
    path("runs/<int:id>/difference/<int:before>/", results.RunDifference.as_view(), name="api-run-difference"),
    path("runs/<int:id>/fix/", results.RunFix.as_view(), name="api-run-fix"),
    path("runs/<int:id>/cancel/", views.RunCancel.as_view(), name="api-run-cancel"),
]
