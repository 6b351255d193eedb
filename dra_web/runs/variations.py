"""Runs that start from another run."""

from collections.abc import Sequence

from allocator.analysis.what_if import WhatIf
from allocator.model.base import to_json
from allocator.model.errors import InputError
from allocator.model.fixes import Fix
from allocator.scheduling import Options
from dra_web.database import holds_nul
from dra_web.runs.automatic import ensure_baseline
from dra_web.runs.jobs import start_run
from dra_web.runs.kinds import SIMULATE, options_of, scheduler_options
from dra_web.runs.models import Run
from dra_web.runs.results import load_result


def repeat_run(run: Run, author: str) -> Run:
    """Queues the same options and what-if on the newest revision."""
    return start_run(run.cluster, run.kind, options_of(run), what_if=run.changes, author=author)


def start_fix(run: Run, pod: str, fix: int, author: str = "") -> Run:
    """Queues the run again, on the same revision, with one of a pod's fixes added to its what-if."""
    verdict = None if holds_nul(to_json(pod).decode()) else run.verdicts.filter(name=pod).first()
    if verdict is None:
        raise InputError(f"{run} has no verdict on {pod[:320]}", field="pod")
    return _start_with_fix(run, pod, verdict.value.fixes, fix, author)


def start_group_fix(run: Run, name: str, fix: int, author: str = "") -> Run:
    """The same for one of a group's fixes."""
    groups = load_result(run, with_pods=False).groups if run.is_finished else ()
    group = next((each for each in groups if each.name == name), None)
    if group is None:
        raise InputError(f"{run} has no verdict on {name[:320]}", field="group")
    # A release takes effect in a member's turn. A refused group gives its members its message.
    member = run.verdicts.filter(message=group.message).exclude(outcome="placed").values_list("name", flat=True).first()
    return _start_with_fix(run, member or name, group.fixes, fix, author)


def _start_with_fix(run: Run, pod: str, fixes: Sequence[Fix], fix: int, author: str) -> Run:
    if not (0 <= fix < len(fixes) and fixes[fix].is_applicable):
        raise InputError(f"{pod} has no such fix to run", field="fix")
    options, what_if = options_of(run), run.changes + WhatIf.of_fix(pod, fixes[fix])
    return start_run(run.cluster, run.kind, options, what_if=what_if, origin=run, revision=run.revision, author=author)


def start_variant(comparison: Run, position: int, author: str) -> Run:
    """Queues one what-if of a comparison as a simulation of its own, which has every pod's verdict and fixes."""
    what_ifs = options_of(comparison).what_ifs
    if not 0 <= position < len(what_ifs):
        raise InputError(f"{comparison} has no such what-if")
    return simulate_with(comparison, what_ifs[position], author)


def simulate_with(run: Run, more: WhatIf, author: str) -> Run:
    """Queues a simulation with the revision, scheduler options and what-if of a run of any kind, and more changes."""
    cluster = run.cluster
    return start_run(
        cluster,
        SIMULATE,
        scheduler_options(run, Options),
        what_if=run.changes + more,
        origin=ensure_baseline(cluster, exact=True) if run.revision == cluster.revision else None,
        revision=run.revision,
        author=author,
    )
