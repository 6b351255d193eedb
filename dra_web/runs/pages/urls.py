from django.urls import path

from dra_web.runs.pages import assignment, comparison, runs, simulation

urlpatterns = [
    path("clusters/<str:cluster>/runs/", runs.runs, name="runs"),
    path("clusters/<str:cluster>/simulate/", simulation.simulate, name="simulate"),
    path("clusters/<str:cluster>/assign/", assignment.assign, name="assign"),
    path("clusters/<str:cluster>/slice-order/", comparison.compare, name="compare"),
    path("runs/<int:run>/", runs.run, name="run"),
    path("runs/<int:run>/progress/", runs.progress, name="run-progress"),
    path("runs/<int:run>/cancel/", runs.cancel, name="cancel-run"),
    path("runs/<int:run>/repeat/", runs.repeat, name="repeat-run"),
]
