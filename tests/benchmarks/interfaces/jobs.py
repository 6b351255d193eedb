"""What a worker does. Django must be set up first."""

from dataclasses import dataclass
from pathlib import Path

from allocator.analysis.what_if import WhatIf
from allocator.readers import collector_paused
from dra_web.history.retention import prune
from dra_web.inventory.importing import import_files, import_upload
from dra_web.inventory.models import Cluster, Pod
from dra_web.inventory.uploads import Upload, read_upload
from dra_web.runs.execution import execute_run
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import KINDS, SIMULATE
from dra_web.runs.preparing import prepare_clusters
from tests.benchmarks.bench_groups import RACK, gang
from tests.benchmarks.measuring import cpu_seconds
from tests.builders import node, pod
from tests.dra_web.files import lscpu, manifest

READING, IMPORT = "Reading the file", "Import: reading and storing"
FIRST_WHAT_IF, NEXT_WHAT_IF = "`simulate` with a what-if, the first on a revision", "`simulate` with another what-if"
NO_MATCH, SHORT_NO_MATCH = "0123456789ab", "yq"
_REVISIONS = 20


@dataclass
class Subject:
    """A generated cluster, and things in it to ask about."""

    name: str
    file: Path
    node: str = ""
    pod: str = ""

    @property
    def cluster(self):
        return Cluster.objects.get(name=self.name)

    @property
    def searches(self):
        return f"{self.node} gpu-3", "gpu-3", "7", "serving", self.pod, NO_MATCH, SHORT_NO_MATCH

    @property
    def policy(self):
        limit = {"driver": "gpu.nvidia.com", "max": 100_000}
        return {"nodeGroups": [{"name": "more", "like": self.node, "max": 20}], "limits": [limit]}


def imports(subject):
    """Stores the cluster, with a gang, a node file and a history. Gives pairs of a label and seconds."""
    cluster, data, uploads = Cluster.objects.create(name=subject.name), subject.file.read_bytes(), []
    reading = cpu_seconds(lambda: uploads.append(read_upload([("dump", data)], replace=True)))
    yield READING, reading
    yield IMPORT, reading + cpu_seconds(lambda: import_upload(cluster, uploads[0]))
    yield "Import of the same snapshot again", reading + cpu_seconds(lambda: import_upload(cluster, uploads.pop()))
    yield "Preparing pages after that import", cpu_seconds(prepare_clusters)
    subject.node = cluster.nodes.filter(name__startswith="h100").order_by("-gpus", "name")[0].name
    more = manifest(node("plain"), pod("too-large", {"cpu": 1000}, priority=1), *gang(RACK, 8))
    import_files(cluster, [("more", more), ("lscpu", lscpu())], node="plain")
    *gone, kept = Pod.objects.current(cluster).filter(state=Pod.State.BOUND).order_by("-id")[: _REVISIONS + 1]
    subject.pod = kept.key
    removals = [Upload(deleted=((row.kind, row.key),)) for row in gone]
    yield "Import that removes one pod", min(cpu_seconds(lambda u=each: import_upload(cluster, u)) for each in removals)
    yield "Retention, with nothing to forget", cpu_seconds(lambda: prune(cluster))


def runs(subject):
    """Each kind, from the queue to the stored result. All but the first find the cluster loaded."""
    options = {
        "capacity": {"pod": subject.pod},
        "assign": {"node": subject.node, "count": 4},
        "compare": {"orderings": ["kubernetes", "smallest-fit"]},
        "what-ifs": {"whatIfs": [{"removePods": [subject.pod]}]},
        "scale-up": {"policy": subject.policy},
    }
    bound = Pod.objects.current(subject.cluster).filter(state=Pod.State.BOUND).values_list("key", flat=True)
    for label, key in zip((FIRST_WHAT_IF, NEXT_WHAT_IF), bound[:2], strict=True):
        yield label, _run(subject, SIMULATE, what_if=WhatIf(remove_pods=(key,)))
    for name, kind in KINDS.items():
        yield f"`{name}`", _run(subject, name, kind.read_options(options.get(name, {})))


def _run(subject, kind, options=None, what_if=None):
    run = start_run(subject.cluster, kind, options, what_if=what_if)
    with collector_paused():  # A worker all but stops it too.
        seconds = cpu_seconds(lambda: execute_run(run.pk))
    run.refresh_from_db()
    assert run.status == "finished", (kind, run.error)
    return seconds
