"""Slice order: a comparison of orderings, and the slices written for one."""

from collections.abc import Iterator, Sequence

from allocator.analysis.ordering.comparison import Comparison, Trial
from allocator.analysis.ordering.export import Export
from allocator.model.slices import ResourceSlice, device_limit
from allocator.model.wording import counted, listed, some_of
from dra_web.cli.tables.lines import Cell, Line, hint, labelled, line, print_sections, table, warning_lines
from dra_web.cli.tables.report import modelled


def print_comparison(comparison: Comparison) -> None:
    trials = comparison.trials
    if not trials[0].pending:
        print_sections([line("No pod or claim is pending. Give a workload's manifest as another FILE.")])
        return
    headings = ("ordering", "placed", "wasted", "examined", "cards", "numa", "cores")
    legend = [
        labelled("WASTED", ("Cards' worth given beyond need, or left out of reach.", "dim")),
        labelled("EXAMINED", ("Devices that the scheduler looks at on the nodes chosen.", "dim")),
        labelled("CARDS...", ("The cards, NUMA nodes and cores left with no device in use.", "dim")),
    ]
    print_sections(
        table(headings, map(_trial_row, trials)),
        legend,
        table(("against " + trials[0].order, "pods"), _differences(trials)),
        warning_lines(comparison.warnings),
        [_best(trials), *_why_not(trials), modelled(comparison.modelled)],
    )


def _trial_row(trial: Trial) -> Sequence[Cell]:
    measures = trial.measures
    whole = (measures.whole_cards, measures.whole_numa_nodes, measures.whole_cores)
    placed = f"{trial.placed:,} of {trial.pending:,}"
    return trial.order, placed, f"{measures.wasted:,.1f}", measures.devices_examined, *whole


def _differences(trials: Sequence[Trial]) -> Iterator[Sequence[Cell]]:
    first = set(trials[0].unplaced)
    for trial in trials[1:]:
        if gained := first.difference(trial.unplaced):
            yield f"{trial.order} also places", (some_of(sorted(gained)), "green")
        if lost := set(trial.unplaced) - first:
            yield f"{trial.order} leaves pending", (some_of(sorted(lost)), "red")


def _best(trials: Sequence[Trial]) -> Line:
    most = max(trial.placed for trial in trials)
    if trials[0].placed == most:
        return line((f"No ordering places more pods than {trials[0].order}.", "bold"))
    best = listed([trial.order for trial in trials if trial.placed == most])
    return line((f"Most pods are placed under {best}: {most:,}, against {trials[0].placed:,}.", "bold green"))


def _why_not(trials: Sequence[Trial]) -> Iterator[Line]:
    if all(trial.unplaced for trial in trials):
        yield hint("`dra-web simulate --order ORDERING` says why the rest do not fit.")


def print_export(export: Export) -> None:
    rows = [_slice_row(item) for pool in export.pools for item in pool.slices]
    print_sections(
        table(("slice", "generation", "devices", "in the order tried"), rows),
        [hint("Add -o yaml or -o json for the slices themselves.")],
    )


def _slice_row(item: ResourceSlice) -> Sequence[Cell]:
    name, spec = (item.name, "bold"), item.spec
    if not spec.devices:
        return name, spec.pool.generation, None, counted(len(spec.shared_counters), "counter set")
    fill = f"{len(spec.devices)}/{device_limit(spec.devices)}"
    return name, spec.pool.generation, fill, some_of([device.name for device in spec.devices])
