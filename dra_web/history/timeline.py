"""Use of each device type over time, from the revisions that are kept."""

from bisect import bisect_right
from datetime import datetime, timedelta

from django.urls import reverse
from django.utils import timezone

from allocator.analysis.occupancy import TypeUsage
from allocator.model.base import from_plain
from dra_web.charts import Chart
from dra_web.charts.timeline import Stretch, timeline_chart
from dra_web.inventory.models import Cluster

SPANS = {"hour": timedelta(hours=1), "day": timedelta(days=1), "week": timedelta(days=7), "month": timedelta(days=30)}
_STEPS = 60


def draw_timeline(cluster: Cluster, span: timedelta | None) -> Chart | None:
    """Time is cut into equal steps, and each shows the revision that held at its end."""
    revisions = list(cluster.revisions.order_by("number").values_list("created", "number"))
    if not revisions:
        return None
    end = timezone.now()
    if cluster.live and not cluster.live.is_current:  # Nothing is known of the time since.
        end = max(cluster.live.current_at or end, revisions[-1][0] + timedelta(seconds=1))
    start = max(revisions[0][0], end - span) if span else revisions[0][0]
    steps: dict[tuple[datetime, int], list[int]] = {}
    for step in range(_STEPS):
        held = bisect_right(revisions, start + (end - start) * (step + 1) / _STEPS, key=lambda each: each[0]) - 1
        steps.setdefault(revisions[max(0, held)], []).append(step)
    usage = dict(cluster.revisions.filter(number__in=[number for _, number in steps]).values_list("number", "usage"))
    stretches = [
        Stretch(
            number,
            created,
            covered[0] / _STEPS,
            (covered[-1] + 1) / _STEPS,
            from_plain(usage.get(number, []), list[TypeUsage]),
            reverse("changes", args=[cluster.own_name, number]),
        )
        for (created, number), covered in steps.items()
    ]
    return timeline_chart(stretches, start, end) if any(stretch.types for stretch in stretches) else None
