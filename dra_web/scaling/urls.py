from django.urls import path

from dra_web.scaling import pages

urlpatterns = [
    path("clusters/<str:cluster>/scale-up/", pages.policy_page, name="scale-up"),
    path("clusters/<str:cluster>/scale-up/run/", pages.start_plan, name="start-plan"),
    path("runs/<int:run>/plan/", pages.plan_for_run, name="plan-for-simulation"),
    path("runs/<int:run>/simulate/", pages.simulate_plan, name="simulate-plan"),
]
