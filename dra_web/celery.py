"""The Celery application."""

from celery import Celery

app = Celery("dra_web", include=["dra_web.runs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")

RUN_TASK = "dra_web.run"
