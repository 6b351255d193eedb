"""The query parameters of lists of runs and of a run's pods."""

from django_filters import rest_framework as filters

from dra_web.runs.models import Run, Verdict


class RunFilter(filters.FilterSet):
    cluster = filters.CharFilter("cluster__name")

    class Meta:
        model = Run
        fields = ["kind", "status", "revision", "author"]


class VerdictFilter(filters.FilterSet):
    q = filters.CharFilter("name", "icontains", label="Part of `namespace/name`.")

    class Meta:
        model = Verdict
        fields = ["name", "outcome", "node", "code"]
