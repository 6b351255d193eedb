"""The list of clusters, loading the demo, and deleting a cluster."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from dra_web.accounts.access import requires
from dra_web.accounts.models import Role
from dra_web.demo import load_demo
from dra_web.inventory.finding import refuse_if_past
from dra_web.inventory.models import Cluster
from dra_web.inventory.pages.uploads import new_cluster
from dra_web.pages import find_cluster, page_of, render_tab
from dra_web.runs.jobs import delete_cluster


def clusters(request: HttpRequest) -> HttpResponse:
    page = page_of(request, Cluster.objects.select_related("feed"))
    return render(request, "inventory/clusters.html", {"page": page}) if page else new_cluster(request)


@require_POST
def demo(request: HttpRequest) -> HttpResponse:
    return redirect("cluster", load_demo().name)


@requires(Role.ADMIN)
def delete(request: HttpRequest, cluster: str) -> HttpResponse:
    row = find_cluster(cluster)
    refuse_if_past(row)
    if request.method != "POST":
        return render_tab(request, "inventory/delete.html", row, "")
    delete_cluster(row, request.user.get_username())
    messages.success(request, f"Deleted {row.name}.")
    return redirect("clusters")
