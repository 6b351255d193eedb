"""Figures: plain functions from the engine's values to Plotly dicts. Pages embed them with charts/figure.html."""

from dra_web.charts.chart import Chart
from dra_web.charts.fleet import FleetGroup, FleetNode, fleet_heatmap, fleet_measures, groups_heatmap
from dra_web.charts.machine_map import node_map
from dra_web.charts.steps import Step, assignment_steps, placement_steps
from dra_web.charts.strip import colour_choices, slice_strip

__all__ = [
    "Chart",
    "FleetGroup",
    "FleetNode",
    "Step",
    "assignment_steps",
    "colour_choices",
    "fleet_heatmap",
    "fleet_measures",
    "groups_heatmap",
    "node_map",
    "placement_steps",
    "slice_strip",
]
