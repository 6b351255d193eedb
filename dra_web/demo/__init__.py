"""A small cluster to try things on, in plain files that go through the ordinary readers.

cluster/            Kubernetes objects, one file for each feature shown
machines/TYPE/      node files for every node of that instance type
nodes/NAME/         node files for one node
scale-up.yaml       its scale-up policy
"""

from collections.abc import Iterator
from pathlib import Path

from django.db import transaction
from msgspec.structs import replace

from allocator.analysis.scaling import read_policy
from dra_web.demo_files import MACHINE_LABEL, MACHINES, NODES, OBJECTS, POLICY
from dra_web.inventory.importing import import_upload
from dra_web.inventory.models import Cluster
from dra_web.inventory.uploads import Upload, read_upload
from dra_web.scaling.policies import store_policy

NAME = "demo"


@transaction.atomic
def load_demo() -> Cluster:
    """A cluster that already has the demo's name is left as it is."""
    cluster, is_new = Cluster.objects.get_or_create(name=NAME)
    if is_new:
        objects = read_upload(_files(OBJECTS))
        node_files = tuple(found for upload in _node_uploads() for found in upload.node_files)
        names = (*objects.files, *(found.file for found in node_files))
        import_upload(cluster, replace(objects, node_files=node_files, files=names))
        store_policy(cluster, read_policy(POLICY.read_bytes(), POLICY.name))
    return cluster


def _node_uploads() -> Iterator[Upload]:
    for folder in sorted(MACHINES.glob("*/")):
        yield read_upload(_files(folder), selector=f"{MACHINE_LABEL}={folder.name}")
    for folder in sorted(NODES.glob("*/")):
        yield read_upload(_files(folder), node=folder.name)


def _files(folder: Path) -> list[tuple[str, bytes]]:
    return [(f"{folder.name}/{path.name}", path.read_bytes()) for path in sorted(folder.iterdir())]
