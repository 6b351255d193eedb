"""The pods that Deployments, ReplicaSets, StatefulSets and Jobs would create next."""

from collections import Counter
from collections.abc import Iterator
from itertools import count, islice

from msgspec.structs import replace

from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.groups import KUEUE_QUEUE
from allocator.model.meta import KubernetesObject, Metadata, OwnerReference
from allocator.model.pods import Pod, Present, Volume
from allocator.model.workloads import Deployment, Job, ReplicaSet, StatefulSet, Workload
from allocator.readers.limits import MAX_REPLICAS

Identity = tuple[str, str]  # Kind and key.


def controller_of(item: KubernetesObject) -> Identity | None:
    owners = item.metadata.owner_references
    owner = next((owner for owner in owners if owner.controller), owners[0] if owners else None)
    return (owner.kind, f"{item.namespace}/{owner.name}") if owner else None


class Replicas:
    """Counts the pods that each workload has, and makes those that it lacks."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._taken = set(cluster.pods)
        self._room = MAX_REPLICAS
        self._active: Counter[Identity | None] = Counter()
        self._succeeded: Counter[Identity | None] = Counter()
        for pod in cluster.pods.values():
            if pod.status.phase == "Succeeded":
                self._succeeded[self._workload_of(pod)] += 1
            elif not (pod.is_finished or pod.metadata.deletion_timestamp):
                self._active[self._workload_of(pod)] += 1

    def _deployment_of(self, replica_set: ReplicaSet) -> Identity | None:
        owner = controller_of(replica_set)
        return owner if owner and owner[0] == Deployment.KIND and owner[1] in self._cluster.of(Deployment) else None

    def _workload_of(self, pod: Pod) -> Identity | None:
        owner = controller_of(pod)
        if owner is None or owner[0] != ReplicaSet.KIND:
            return owner
        if replica_set := self._cluster.of(ReplicaSet).get(owner[1]):
            return self._deployment_of(replica_set) or owner
        return Deployment.KIND, owner[1].rpartition("-")[0]  # A Deployment's ReplicaSet is called NAME-HASH.

    def missing(self, workload: Workload) -> list[Pod]:
        if workload.metadata.deletion_timestamp or (isinstance(workload, ReplicaSet) and self._deployment_of(workload)):
            return []
        if isinstance(workload, StatefulSet):
            return self._stateful_pods(workload)
        wanted = self._job_size(workload) if isinstance(workload, Job) else workload.spec.replicas
        lacking = max(0, wanted - self._active[workload.KIND, workload.key])
        self._spend(lacking, workload)
        labels = workload.spec.template.metadata.labels
        if isinstance(workload, Job):
            labels = {"job-name": workload.name, "batch.kubernetes.io/job-name": workload.name} | labels
            labels |= {key: queue for key, queue in workload.metadata.labels.items() if key == KUEUE_QUEUE}
        model = _model_pod(workload)
        return [self._copy(model, name, labels) for name in islice(self._free_names(workload), lacking)]

    def _job_size(self, job: Job) -> int:
        succeeded = max(job.status.succeeded, self._succeeded[job.KIND, job.key])
        is_queued = KUEUE_QUEUE in job.metadata.labels  # Kueue keeps a Job suspended until it fits.
        if (job.spec.suspend and not is_queued) or job.is_finished:
            return 0
        if job.spec.completions is None:  # A work queue: the first success means that it is empty.
            return 0 if succeeded else job.spec.parallelism
        return min(job.spec.parallelism, job.spec.completions - succeeded)

    def _stateful_pods(self, workload: StatefulSet) -> list[Pod]:
        spec, model = workload.spec, _model_pod(workload)
        self._spend(spec.replicas, workload)
        if spec.volume_claim_templates:
            volumes = tuple(Volume(entry.metadata.name, Present()) for entry in spec.volume_claim_templates)
            model = replace(model, spec=replace(model.spec, volumes=model.spec.volumes + volumes))
        pods = []
        for ordinal in range(spec.ordinals.start, spec.ordinals.start + spec.replicas):
            name = f"{workload.name}-{ordinal}"
            if f"{workload.key}-{ordinal}" not in self._cluster.pods:
                own = {"statefulset.kubernetes.io/pod-name": name, "apps.kubernetes.io/pod-index": str(ordinal)}
                pods.append(self._copy(model, name, spec.template.metadata.labels | own))
        return pods

    def _free_names(self, workload: Workload) -> Iterator[str]:
        # A StatefulSet of the same name has first call on NAME-0, NAME-1 and so on.
        infix = f"-{workload.KIND.lower()}" if workload.key in self._cluster.of(StatefulSet) else ""
        names = (f"{workload.name}{infix}-{number}" for number in count())
        return (name for name in names if f"{workload.namespace}/{name}" not in self._taken)

    def _copy(self, model: Pod, name: str, labels: dict[str, str]) -> Pod:
        pod = replace(model, metadata=replace(model.metadata, name=name, labels=labels))
        self._taken.add(pod.key)
        return pod

    def _spend(self, pods: int, workload: Workload) -> None:
        self._room -= pods
        if self._room < 0:
            raise InputError(
                f"workloads ask for more than the limit of {MAX_REPLICAS:,} pods",
                subject=f"{workload.KIND} {workload.key}",
                field="spec.parallelism" if isinstance(workload, Job) else "spec.replicas",
                culprit=(workload.KIND, workload.key),
            )


def _model_pod(workload: Workload) -> Pod:
    owner = OwnerReference(workload.KIND, workload.name, workload.API_VERSION, workload.metadata.uid, controller=True)
    template = workload.spec.template
    metadata = Metadata(
        namespace=workload.namespace, annotations=template.metadata.annotations, owner_references=(owner,)
    )
    return Pod(metadata=metadata, spec=template.spec)
