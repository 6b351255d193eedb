"""The pods that a what-if made pending. Its pages lead with them, since they are what the user asked about."""

from dataclasses import dataclass

from django.db.models import Case, Q, When

from allocator.model.wording import counted
from dra_web.runs.models import Run, Status, Verdict


@dataclass(frozen=True)
class NewPods:
    condition: Q  # Selects them among the run's verdicts.
    count: int
    placed: int
    example: Verdict  # The first that is not placed, or else the first.

    @property
    def headline(self) -> str:
        if self.count == 1:
            return f"{self.example.name} {'would' if self.placed else 'would not'} fit."
        share = {0: "None of the", self.count: "All"}.get(self.placed, f"{self.placed:,} of the")
        return f"{share} {counted(self.count, 'newly pending pod')} would fit."

    @property
    def first(self) -> Case:
        """Orders them before the other verdicts."""
        return Case(When(self.condition, then=0), default=1)


def new_pods(run: Run) -> NewPods | None:
    """Returns None if there are none, or if no simulation of the unchanged cluster can tell them from the others."""
    if not run.what_if:
        return None
    baseline = run.cluster.runs.filter(is_baseline=True, status=Status.FINISHED, revision=run.revision).first()
    if baseline is None:
        return None
    condition = ~Q(name__in=baseline.verdicts.values("name"))
    verdicts = run.verdicts.filter(condition)
    example = verdicts.exclude(outcome="placed").first() or verdicts.first()
    if example is None:
        return None
    return NewPods(condition, verdicts.count(), verdicts.filter(outcome="placed").count(), example)
