"""A run with fixes."""

from functools import partial

from allocator.analysis.fixes.adviser import Adviser
from allocator.analysis.fixes.rerun import review_releases, steps_for
from allocator.model.cluster import Cluster
from allocator.model.progress import Progress
from allocator.model.report import Report
from allocator.scheduling import Options, Scheduler
from allocator.scheduling.options import DEFAULT_OPTIONS
from allocator.scheduling.simulation import run_queue, turns_of


def simulate(cluster: Cluster, options: Options = DEFAULT_OPTIONS, progress: Progress | None = None) -> Report:
    """Places the pending pods, and gives the cause and the fixes of each that does not fit.

    `progress(done, total)` is called before the first pod and after each, and may raise to stop the run.
    """
    scheduler, turns = Scheduler(cluster, options), turns_of(cluster)
    with scheduler.trial() as run:
        run.keep()
        report = run_queue(scheduler, turns, options, progress, partial(Adviser, all_fixes=options.all_fixes))
        run.kept = not steps_for(report)
    if any(fix.release for pod in report.pods for fix in pod.fixes):
        review_releases(scheduler, options, turns, report)
    return report
