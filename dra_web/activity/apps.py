from django.apps import AppConfig
from django.db.models.signals import post_save


class ActivityConfig(AppConfig):
    name = "dra_web.activity"

    def ready(self) -> None:
        """Imports and runs begin in many places, and so none of those can forget."""
        from dra_web.activity import recording

        post_save.connect(recording.on_revision, "inventory.Revision")
        post_save.connect(recording.on_run, "runs.Run")
