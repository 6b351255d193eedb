"""A run with fixes."""

from collections.abc import Collection

from allocator.analysis.fixes.adviser import Adviser
from allocator.analysis.fixes.replay import Queue
from allocator.analysis.fixes.room import add_room_fixes
from allocator.analysis.fixes.shared_claims import confirm_shared_edits, edits_behind_sharers
from allocator.analysis.what_if.names import named_pods, narrowed
from allocator.model.cluster import Cluster
from allocator.model.progress import Progress
from allocator.model.report import Report
from allocator.scheduling import Options, Scheduler
from allocator.scheduling.options import DEFAULT_OPTIONS
from allocator.scheduling.simulation import run_queue, turns_of


def simulate(
    cluster: Cluster, options: Options = DEFAULT_OPTIONS, progress: Progress | None = None, only: Collection[str] = ()
) -> Report:
    """Places the pending pods, and gives the cause and the fixes of each that does not fit.

    `progress(done, total)` is called before the first pod and after each, and may raise to stop the run. With `only`,
    every pod is still placed, but the report has just those pods and groups, and their fixes are sought harder.
    """
    scheduler, turns = Scheduler(cluster, options), turns_of(cluster)
    wanted = named_pods(turns, only)
    adviser = Adviser(scheduler, options, wanted)
    with scheduler.trial() as run:
        report = run_queue(scheduler, turns, options, progress, lambda _: adviser)
        claim_edits = edits_behind_sharers(turns, report)
        lacks_room = adviser.crowded_out or any(fix.leaving for group in report.groups for fix in group.fixes)
        if not (lacks_room or claim_edits):
            run.keep()
    if not run.kept:  # These fixes change the earlier turns too, so they are tried from the start of the queue.
        queue = Queue(scheduler, options, turns, adviser.shapes, report)
        confirm_shared_edits(queue, claim_edits)
        add_room_fixes(queue, report, adviser.crowded_out, is_thorough=bool(options.all_fixes or only))
    return narrowed(report, only) if only else report
