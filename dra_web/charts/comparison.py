"""Orderings side by side: a small bar chart for each measure, all starting at zero."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import NamedTuple

from allocator.analysis.ordering.comparison import Trial
from dra_web.charts.chart import Chart, Row, Table, figures
from dra_web.charts.paints import NOTE, PLAIN, TITLE, Paint
from dra_web.charts.scene import Cell, Rect, Scene, text_width
from dra_web.charts.wording import decimal

_LINE, _BAR, _GUTTER, _NARROWEST = 21, 13, 36, 300
_NEITHER = Paint("muted-45", "muted-70")
_BETTER = Paint("good-70", "good")
_WORSE = Paint("warn-soft", "warn", "/")


class _Measure(NamedTuple):
    title: str
    note: str
    value: Callable[[Trial], float]
    better: int  # 1 if more is better, else -1.


_MEASURES = (
    _Measure("Pods placed", "more is better", lambda trial: trial.placed, 1),
    _Measure("Capacity wasted", "in cards; less is better", lambda trial: trial.measures.wasted, -1),
    _Measure("Devices examined", "search effort; less is better", lambda trial: trial.measures.devices_examined, -1),
    _Measure("Whole cards left", "no part in use", lambda trial: trial.measures.whole_cards, 1),
    _Measure("Whole NUMA nodes left", "no device in use", lambda trial: trial.measures.whole_numa_nodes, 1),
    _Measure("Whole cores left", "no thread in use", lambda trial: trial.measures.whole_cores, 1),
)


def comparison_chart(trials: Sequence[Trial]) -> Chart:
    """Colours compare with the first trial."""
    table = Table(["Ordering", *(measure.title for measure in _MEASURES), "Backtracking, estimated"])
    for trial in trials:
        backtracking = f"{decimal(trial.measures.backtracking_seconds * 1000)} ms"
        table.add(Row([trial.order, *(decimal(measure.value(trial)) for measure in _MEASURES), backtracking]))
    drawn, _ = figures(lambda width: _draw(trials, width), table)
    names = {_BETTER: f"Better than {trials[0].order}", _WORSE: "Worse", _NEITHER: "The same, or not comparable"}
    legend = [paint._replace(legend=name) for paint, name in names.items()]
    return Chart("orderings", "Orderings compared", drawn, table, legend)


def _paint(measure: _Measure, trial: Trial, first: Trial) -> Paint:
    """Leaving more is no merit in a trial that places fewer pods, and leaving less no fault in one that places more."""
    gain = (measure.value(trial) - measure.value(first)) * measure.better
    if gain > 0 and trial.placed >= first.placed:
        return _BETTER
    return _WORSE if gain < 0 and trial.placed <= first.placed else _NEITHER


def _draw(trials: Sequence[Trial], width: int) -> Scene:
    across = max(1, min(3, (width + _GUTTER) // (_NARROWEST + _GUTTER)))
    pitch, height = (width + _GUTTER) / across, (len(trials) + 2.2) * _LINE
    scene = Scene(width, ceil(len(_MEASURES) / across) * height - _LINE)
    for index, measure in enumerate(_MEASURES):
        line, column = divmod(index, across)
        _panel(scene, trials, measure, Rect(column * pitch, line * height, pitch - _GUTTER, _LINE))
    return scene


def _panel(scene: Scene, trials: Sequence[Trial], measure: _Measure, heading: Rect) -> None:
    scene.heading(measure.title, measure.note, (TITLE, NOTE), heading)
    values = [measure.value(trial) for trial in trials]
    names = min(heading.width * 0.4, max(text_width(trial.order, PLAIN) for trial in trials)) + 4
    numbers = max(text_width(decimal(value), PLAIN) for value in values) + 8
    room = heading.width - names - numbers
    for row, (trial, value) in enumerate(zip(trials, values, strict=True)):
        line = heading._replace(y=heading.y + (row + 1.2) * _LINE)
        bar = Rect(line.x + names, line.y + (_LINE - _BAR) / 2, max(1, room * value / (max(values) or 1)), _BAR)
        scene.write(trial.order, PLAIN, line._replace(width=names - 3))
        scene.cells.append(Cell(bar, _paint(measure, trial, trials[0]), row))
        scene.write(decimal(value), PLAIN, line._replace(x=bar.x + bar.width + 5, width=numbers))
