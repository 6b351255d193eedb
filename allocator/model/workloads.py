"""Controllers that make pods from a template."""

from typing import Annotated

from msgspec import Meta

from allocator.model.base import Value
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.pods import Named, PodSpec

Count = Annotated[int, Meta(ge=0)]


class PodTemplate(Value, frozen=True):
    spec: PodSpec
    metadata: Metadata = Metadata()


class ReplicatedSpec(Value, frozen=True):
    template: PodTemplate
    replicas: Count = 1


class Deployment(KubernetesObject, frozen=True, kw_only=True):
    KIND = "Deployment"
    API_VERSION = "apps/v1"
    NAMESPACED = True

    spec: ReplicatedSpec


class ReplicaSet(KubernetesObject, frozen=True, kw_only=True):
    KIND = "ReplicaSet"
    API_VERSION = "apps/v1"
    NAMESPACED = True

    spec: ReplicatedSpec


class Ordinals(Value, frozen=True):
    start: Count = 0


class VolumeTemplate(Value, frozen=True):
    metadata: Named = Named()


class StatefulSetSpec(ReplicatedSpec, frozen=True):
    ordinals: Ordinals = Ordinals()
    volume_claim_templates: tuple[VolumeTemplate, ...] = ()


class StatefulSet(KubernetesObject, frozen=True, kw_only=True):
    KIND = "StatefulSet"
    API_VERSION = "apps/v1"
    NAMESPACED = True

    spec: StatefulSetSpec


class JobSpec(Value, frozen=True):
    template: PodTemplate
    parallelism: Count = 1
    completions: Count | None = None
    suspend: bool = False


class JobCondition(Value, frozen=True):
    type: str
    status: str = ""


class JobStatus(Value, frozen=True):
    succeeded: Count = 0
    conditions: tuple[JobCondition, ...] = ()


class Job(KubernetesObject, frozen=True, kw_only=True):
    KIND = "Job"
    API_VERSION = "batch/v1"
    NAMESPACED = True

    spec: JobSpec
    status: JobStatus = JobStatus()

    @property
    def is_finished(self) -> bool:
        """Whether its outcome is settled, so that it starts no more pods."""
        final = ("Complete", "Failed", "SuccessCriteriaMet", "FailureTarget")
        return any(condition.type in final and condition.status == "True" for condition in self.status.conditions)


Workload = Deployment | ReplicaSet | StatefulSet | Job
