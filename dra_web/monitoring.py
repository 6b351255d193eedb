"""/healthz and /metrics."""

from collections.abc import Iterable, Iterator, Mapping

from django.db import Error
from django.db.models import Count, DurationField, F, Sum
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe

from dra_web.accounts.access import public
from dra_web.inventory.models import Cluster
from dra_web.runs.automatic import fresh_baseline
from dra_web.runs.models import Run, Status

Sample = tuple[Mapping[str, str], float]

_DEVICE_STATES = ("used", "free", "stranded", "unavailable")
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


@public
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    try:
        Cluster.objects.exists()
    except Error:
        return JsonResponse({"status": "the database is out of reach"}, status=503)
    return JsonResponse({"status": "ok"})


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    return HttpResponse("".join(_metrics()), content_type="text/plain; version=0.0.4; charset=utf-8")


def _gauge(name: str, meaning: str, samples: Iterable[Sample]) -> Iterator[str]:
    yield f"# HELP dra_web_{name} {meaning}\n# TYPE dra_web_{name} gauge\n"
    for labels, value in samples:
        pairs = ",".join(f'{label}="{text.translate(_ESCAPES)}"' for label, text in labels.items())
        yield f"dra_web_{name}{{{pairs}}} {value}\n"


def _objects(cluster: Cluster) -> Iterator[Sample]:
    return (({"kind": kind}, count) for kind, count in cluster.counts.items())


def _sync_time(cluster: Cluster) -> Iterator[Sample]:
    if cluster.live and cluster.live.current_at:
        yield {}, cluster.live.current_at.timestamp()


def _devices(cluster: Cluster) -> Iterator[Sample]:
    for usage in cluster.types:
        for state in _DEVICE_STATES:
            yield {"type": usage.type, "state": state}, getattr(usage, state)


def _pending_pods(cluster: Cluster) -> Iterator[Sample]:
    yield {}, cluster.pending_pods


def _causes(cluster: Cluster) -> Iterator[Sample]:
    if run := fresh_baseline(cluster):
        for code, count in run.verdicts.exclude(code="").order_by("code").values_list("code").annotate(Count("id")):
            yield {"cause": code}, count


_CLUSTER_GAUGES = (
    ("objects", "Stored objects.", _objects),
    ("sync_current_timestamp_seconds", "When a live cluster was last known to be in step.", _sync_time),
    ("devices", "Pieces of hardware.", _devices),
    ("pending_pods", "Pods that wait for a node.", _pending_pods),
    ("unplaced_pods", "Pods that a default simulation of the newest revision did not place.", _causes),
)


def _runs() -> Iterator[Sample]:
    counts = dict(Run.objects.order_by().values_list("status").annotate(Count("id")))
    return (({"status": status}, counts.get(status, 0)) for status in Status.values)


def _run_seconds() -> Iterator[Sample]:
    by_kind = Run.objects.filter(status=Status.FINISHED).order_by("kind").values_list("kind")
    times = by_kind.annotate(time=Sum(F("finished") - F("started"), output_field=DurationField()))
    return (({"kind": kind}, time.total_seconds()) for kind, time in times)


def _metrics() -> Iterator[str]:
    clusters = list(Cluster.objects.select_related("feed"))
    for name, meaning, samples_of in _CLUSTER_GAUGES:
        samples = (({"cluster": each.name, **labels}, value) for each in clusters for labels, value in samples_of(each))
        yield from _gauge(name, meaning, samples)
    yield from _gauge("runs", "Stored runs.", _runs())
    yield from _gauge("run_seconds", "Time that finished runs took.", _run_seconds())
