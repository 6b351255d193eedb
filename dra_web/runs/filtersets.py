"""The query parameters of lists of runs and of a run's pods."""

from typing import get_args

from django_filters import rest_framework as filters

from allocator.model.causes import Outcome
from dra_web.api.filters import WordFilter
from dra_web.runs.models import Run, Status, Verdict


class RunFilter(filters.FilterSet):
    cluster = filters.CharFilter("cluster__name")
    status = WordFilter(words=Status.values)

    class Meta:
        model = Run
        fields = ["kind", "status", "revision", "author"]


class VerdictFilter(filters.FilterSet):
    q = filters.CharFilter("name", "icontains", label="Part of `namespace/name`.")
    outcome = WordFilter(words=get_args(Outcome))

    class Meta:
        model = Verdict
        fields = ["name", "outcome", "node", "code"]
