"""Storing and reading results. A report's pods are rows, so a page of them costs the same in any report."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from allocator.analysis.difference import Difference, difference
from allocator.model.base import from_json, to_json
from allocator.model.report import PodResult
from dra_web.database import insert_rows
from dra_web.inventory.models import Cluster
from dra_web.runs.kinds import KINDS
from dra_web.runs.models import Result, Run, Status, Verdict

_COLUMNS = ("run_id", "position", "name", "outcome", "node", "code", "message", "body")


def _pods_of(result: msgspec.Struct) -> list[PodResult]:
    """Any kind of result may list PodResults as `pods`."""
    return [pod for pod in getattr(result, "pods", ()) if isinstance(pod, PodResult)]


def outcomes_of(result: msgspec.Struct) -> dict[str, int]:
    return dict(Counter(pod.outcome for pod in _pods_of(result)))


def _columns(pod: PodResult) -> tuple[str, ...]:
    code, message = (pod.cause.code, pod.cause.message.replace("\0", "")) if pod.cause else ("", "")
    return pod.name, pod.outcome, pod.node or "", code, message, to_json(pod).decode()


def store_result(run: Run, result: msgspec.Struct) -> None:
    pods = _pods_of(result)
    Result.objects.create(run=run, body=to_json(msgspec.structs.replace(result, pods=[]) if pods else result).decode())
    insert_rows(Verdict, _COLUMNS, ((run.pk, position, *_columns(pod)) for position, pod in enumerate(pods)))


def result_json(run: Run) -> bytes:
    """Returns the whole result as the command line prints it, put together without decoding a pod."""
    fields: dict[str, object] = dict(from_json(run.result.body, dict[str, msgspec.Raw]))
    if pods := [msgspec.Raw(body) for body in run.verdicts.values_list("body", flat=True)]:
        fields["pods"] = pods
    return to_json(fields)


def load_result(run: Run, *, with_pods: bool = True) -> Any:
    """Returns a finished run's result, of the type that its kind names."""
    return from_json(result_json(run) if with_pods else run.result.body, KINDS[run.kind].result)


def run_difference(before: Run, after: Run) -> Difference:
    """Verdicts that are equal as text are counted without being decoded."""
    old, new = (set(run.verdicts.order_by().values_list("body", flat=True)) for run in (before, after))
    found = difference(_decoded(old - new), _decoded(new - old))
    return msgspec.structs.replace(found, unchanged=found.unchanged + len(old & new))


def _decoded(bodies: Iterable[str]) -> list[PodResult]:
    return sorted((from_json(body, PodResult) for body in bodies), key=lambda pod: pod.name)


def latest_baseline(cluster: Cluster) -> Run | None:
    """Returns the finished default simulation of the highest revision, which may not be the current one."""
    return cluster.runs.filter(is_baseline=True, status=Status.FINISHED).order_by("-revision", "-id").first()


def verdicts_for(run: Run | None, pod_keys: Collection[str]) -> dict[str, Verdict]:
    return {verdict.name: verdict for verdict in run.verdicts.filter(name__in=pod_keys).order_by()} if run else {}
