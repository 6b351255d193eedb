"""From an id in an address to a run."""

from collections.abc import Collection

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from dra_web.inventory.models import Cluster
from dra_web.pages import number_in
from dra_web.runs.models import Run


def find_run(run_id: int, **conditions: object) -> Run:
    """Raises Http404 unless the run exists and meets the conditions."""
    run = Run.objects.select_related("cluster").filter(pk=run_id, **conditions).first()
    if run is None:
        raise Http404(f"There is no {'such ' if conditions else ''}run {run_id}.")
    return run


def run_in_query(request: HttpRequest, parameter: str, cluster: Cluster, kinds: Collection[str]) -> Run | None:
    """Returns the cluster's run that a query parameter names, or None without that parameter."""
    text = request.GET.get(parameter)
    return get_object_or_404(cluster.runs, pk=number_in(text), kind__in=kinds) if text else None
