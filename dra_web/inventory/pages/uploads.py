"""Uploading files to a new cluster or to one that is there."""

from collections.abc import Collection

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from dra_web.activity.models import Action
from dra_web.activity.recording import record
from dra_web.inventory.importing import import_upload
from dra_web.inventory.loading import load_node
from dra_web.inventory.models import Attachment, Cluster, Revision
from dra_web.inventory.pages.forms import ClusterForm, UploadForm
from dra_web.inventory.uploads import ReadOnce, Upload
from dra_web.pages import find_cluster, page_of, posted, render_tab
from dra_web.runs.models import Run
from dra_web.runs.uploads import accept_upload

_IMPORTS_SHOWN = 10


def new_cluster(request: HttpRequest) -> HttpResponse:
    is_first = not Cluster.objects.exists()
    naming = ClusterForm(posted(request), initial={"name": "my-cluster" if is_first else ""})
    form = _upload_form(request)
    if naming.is_valid() and form.is_valid():
        cluster = Cluster.objects.create(name=naming.cleaned_data["name"])
        if response := _accept(request, cluster, form):
            return response
        cluster.delete()
    context = {"naming": naming, "form": form, "is_first": is_first}
    return render(request, "inventory/new_cluster.html", context)


def upload(request: HttpRequest, cluster: str) -> HttpResponse:
    row, form = find_cluster(cluster), _upload_form(request)
    if row.past and request.method != "POST":
        return redirect("upload", row.own_name)
    if form.is_valid() and (response := _accept(request, row, form)):
        return response
    page = page_of(request, row.revisions.defer("usage"), _IMPORTS_SHOWN)
    return render_tab(request, "inventory/upload.html", row, "upload", form=form, page=page)


@require_POST
def detach(request: HttpRequest, cluster: str, attachment: int) -> HttpResponse:
    row = find_cluster(cluster)
    found = get_object_or_404(Attachment.objects.current(row), pk=attachment)
    import_upload(row, Upload(detached=(found.pk,)), author=request.user.get_username())
    record(request.user.get_username(), Action.DELETED, f"node file {found}", row.name)
    messages.success(request, f"Removed {found}.")
    return redirect("topologies", row.name)


def _upload_form(request: HttpRequest) -> UploadForm:
    if request.method == "POST":
        return UploadForm(request.POST, request.FILES)
    return UploadForm(initial={"node": request.GET.get("node")})


def _accept(request: HttpRequest, cluster: Cluster, form: UploadForm) -> HttpResponse | None:
    """A redirect to where the upload shows, or None with the cause of its refusal put on the form."""
    given = form.cleaned_data
    try:
        accepted = accept_upload(
            cluster,
            [(file.name, ReadOnce.taken_from(file)) for file in given["file"]],
            node=given["node"],
            selector=given["selector"],
            replace=given["replace"],
            author=request.user.get_username(),
        )
    except InputError as error:
        form.add_error(None, str(error))
        return None
    if isinstance(accepted, Run):
        return _onward(request, "run", accepted.pk)
    node = given["node"]
    if node and cluster.nodes.filter(name=node).exists():
        _report(request, accepted, except_for=_warnings_on_page_of(cluster, node))
        return _onward(request, "node", cluster.name, node)
    _report(request, accepted)
    return _onward(request, "topologies" if node or given["selector"] else "cluster", cluster.name)


def _onward(request: HttpRequest, view: str, *arguments: object) -> HttpResponse:
    """htmx would follow a plain redirect itself, and put a part of that page in the place of the form."""
    url = reverse(view, args=arguments)
    return HttpResponseClientRedirect(url) if request.headers.get("HX-Request") else redirect(url)


def _warnings_on_page_of(cluster: Cluster, node: str) -> list[str]:
    facts = load_node(cluster, node).facts.get(node, NodeFacts())
    return [f"{node}: {contradiction}" for contradiction in facts.contradictions]


def _report(request: HttpRequest, revision: Revision, except_for: Collection[str] = ()) -> None:
    summary = render_to_string("inventory/parts/import_summary.txt", {"revision": revision}).strip()
    messages.add_message(request, messages.SUCCESS if revision.read else messages.WARNING, summary)
    for warning in revision.warnings:
        if warning not in except_for:
            messages.warning(request, warning)
