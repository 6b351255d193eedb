"""A node's machine as nested boxes, coloured by who holds what."""

from collections.abc import Sequence

from allocator.analysis.occupancy import NodeView
from dra_web.charts.boxes import lay_out
from dra_web.charts.chart import Chart, figures
from dra_web.charts.machine_map.machine import MachineBoxes
from dra_web.charts.machine_map.patches import Painter
from dra_web.charts.paints import INFERRED
from dra_web.charts.steps import Step


def node_map(view: NodeView, steps: Sequence[Step] = (), name: str = "map") -> Chart:
    painter = Painter(view, steps)
    machine = MachineBoxes(view, painter).build()
    drawn, legend = figures(lambda width: lay_out(machine, width), painter.table)
    if view.pinning and view.pinning.inferred and view.pinning.containers:
        legend.append(INFERRED)
    holders = sorted({holder for row in painter.table.rows for holder in row.holders})
    return Chart(
        name,
        f"Map of {view.node.name}",
        drawn,
        painter.table,
        legend,
        [(holder, painter.holder_paints[holder]) for holder in holders],
        [(step.label, step.note) for step in steps],
    )
