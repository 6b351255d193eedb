"""A cluster's scale-up policy. A run keeps its own copy, so that it stays repeatable."""

from django.db import models

from dra_web.inventory.models import Cluster


class StoredPolicy(models.Model):
    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="+")
    body = models.TextField(help_text="The screened policy, as JSON.")

    def __str__(self) -> str:
        return f"policy of cluster {self.pk}"
