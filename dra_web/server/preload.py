"""What `serve` puts into the database before it starts."""

from collections.abc import Iterable, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction

from allocator.model.errors import InputError
from allocator.readers import contents
from dra_web.accounts.credentials import OWNER_NAME
from dra_web.inventory.importing import import_files
from dra_web.inventory.models import Cluster


@transaction.atomic
def load_paths(name: str, paths: Sequence[str], node_files: Iterable[tuple[str, str]]) -> Cluster:
    """Makes the cluster of that name hold what the files do."""
    try:
        Cluster(name=name).clean_fields()
    except ValidationError as error:
        raise InputError(error.messages[0], field="--cluster") from None
    cluster = Cluster.objects.get_or_create(name=name)[0]
    if paths:
        import_files(cluster, contents(paths), replace=True, author=OWNER_NAME)
    for node, path in node_files:
        import_files(cluster, contents([path], of_node=True), node=node, author=OWNER_NAME)
    return cluster
