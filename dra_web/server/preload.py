"""What `serve` puts into the database before it starts."""

from collections.abc import Iterable, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from msgspec.structs import replace

from allocator.model.errors import InputError
from allocator.readers import contents, matched_nodes
from dra_web.accounts.credentials import OWNER_NAME
from dra_web.inventory.importing import import_files, import_upload
from dra_web.inventory.models import Cluster
from dra_web.inventory.uploads import ReadOnce, read_upload


@transaction.atomic
def load_paths(name: str, paths: Sequence[str], node_files: Iterable[tuple[str, str]]) -> Cluster:
    """Replaces the contents of the cluster of that name with those of the files, and returns it."""
    try:
        Cluster(name=name).clean_fields()
    except ValidationError as error:
        raise InputError(error.messages[0], field="--cluster") from None
    cluster = Cluster.objects.get_or_create(name=name)[0]
    if paths:
        files = [(file, ReadOnce(content)) for file, content in contents(paths)]
        import_files(cluster, files, replace=True, author=OWNER_NAME)
    for nodes, path in matched_nodes(node_files, cluster.nodes.values_list("name", flat=True)):
        upload = read_upload(contents([path], of_node=True), node=nodes[0])
        shared = [each for each in upload.node_files if not each.content.node]
        copies = (replace(each, node=node) for node in nodes[1:] for each in shared)
        import_upload(cluster, replace(upload, node_files=(*upload.node_files, *copies)), author=OWNER_NAME)
    return cluster
