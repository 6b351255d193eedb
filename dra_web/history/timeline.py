"""Use of each device type over time, from the revisions that are kept."""

from bisect import bisect_right
from datetime import datetime, timedelta
from typing import NamedTuple

from django.urls import reverse
from django.utils import timezone

from allocator.analysis.occupancy import TypeUsage
from allocator.model.base import from_plain
from dra_web.charts import Chart
from dra_web.charts.timeline import Stretch, timeline_chart
from dra_web.inventory.models import Cluster

SPANS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(days=7), "month": timedelta(days=30)}
_STEPS = 60


class Shift(NamedTuple):
    """Of one device type, between two revisions."""

    type: str
    used: float
    total: int
    used_before: float
    total_before: int


def usage_shifts(before: Cluster, after: Cluster) -> list[Shift]:
    """The device types whose use or number differs."""
    old = {usage.type: (usage.used, usage.total) for usage in before.types}
    new = {usage.type: (usage.used, usage.total) for usage in after.types}
    return [
        Shift(name, *new.get(name, (0, 0)), *old.get(name, (0, 0)))
        for name in new | old
        if new.get(name) != old.get(name)
    ]


def draw_timeline(cluster: Cluster, span: timedelta | None) -> Chart | None:
    """Time is cut into equal steps, and each shows the revision that held at its end."""
    times = dict(cluster.revisions.order_by("number").values_list("number", "created"))
    if not times:
        return None
    end = timezone.now()
    if cluster.live and not cluster.live.is_current:  # Nothing is known of the time since.
        end = max(cluster.live.current_at or end, times[max(times)] + timedelta(seconds=1))
    start = max(times[min(times)], end - span) if span else times[min(times)]
    steps = _steps_by_revision(times, start, end)
    usage = dict(cluster.revisions.filter(number__in=steps).values_list("number", "usage"))
    stretches = [
        Stretch(
            number,
            times[number],
            covered[0] / _STEPS,
            (covered[-1] + 1) / _STEPS,
            from_plain(usage.get(number, []), list[TypeUsage]),
            reverse("changes", args=[cluster.own_name, number]),
        )
        for number, covered in steps.items()
    ]
    return timeline_chart(stretches, start, end) if any(stretch.types for stretch in stretches) else None


def _steps_by_revision(times: dict[int, datetime], start: datetime, end: datetime) -> dict[int, list[int]]:
    numbers = list(times)
    steps: dict[int, list[int]] = {}
    for step in range(_STEPS):
        made_by_then = bisect_right(numbers, start + (end - start) * (step + 1) / _STEPS, key=times.__getitem__)
        steps.setdefault(numbers[max(0, made_by_then - 1)], []).append(step)
    return steps
