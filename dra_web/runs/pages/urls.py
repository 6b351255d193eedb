from django.urls import path

from dra_web.runs.pages import assignment, comparison, differences, groups, pod, runs, simulation, variants, what_if

urlpatterns = [
    path("clusters/<str:cluster>/runs/", runs.runs, name="runs"),
    path("clusters/<str:cluster>/simulate/", simulation.simulate, name="simulate"),
    path("clusters/<str:cluster>/groups/", groups.groups, name="groups"),
    path("clusters/<str:cluster>/groups/topology/", groups.hierarchy, name="hierarchy"),
    path("clusters/<str:cluster>/assign/", assignment.assign, name="assign"),
    path("clusters/<str:cluster>/slice-order/", comparison.compare, name="compare"),
    path("clusters/<str:cluster>/what-if/", what_if.what_if, name="what-if"),
    path("clusters/<str:cluster>/what-if/capacity/", what_if.capacity, name="capacity"),
    path("clusters/<str:cluster>/what-if/several/", variants.compare_what_ifs, name="what-ifs"),
    path("clusters/<str:cluster>/pods/<path:key>/", pod.pod_page, name="pod"),
    path("runs/<int:run>/pods/<path:key>/", pod.run_pod_page, name="run-pod"),
    path("runs/<int:run>/fix/", pod.run_fix, name="run-fix"),
    path("runs/<int:run>/compare/", differences.differences, name="differences"),
    path("runs/<int:run>/", runs.run, name="run"),
    path("runs/<int:run>/progress/", runs.progress, name="run-progress"),
    path("runs/<int:run>/placement/", simulation.placement, name="run-placement"),
    path("runs/<int:run>/variant/", variants.simulate_variant, name="simulate-variant"),
    path("runs/<int:run>/cancel/", runs.cancel, name="cancel-run"),
    path("runs/<int:run>/repeat/", runs.repeat, name="repeat-run"),
]
