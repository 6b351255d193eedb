import plotly.graph_objects as go
import pytest

from allocator.analysis.occupancy import Amount, NodeSummary, TypeUsage, view_node
from allocator.analysis.ordering.trace import Mark
from dra_web.charts import (
    FleetGroup,
    FleetNode,
    colour_choices,
    fleet_heatmap,
    fleet_measures,
    groups_heatmap,
    slice_strip,
)
from tests.builders import GPU, device, resource_slice, running
from tests.dra_web.charts.pictures import Picture
from tests.hardware import TAINT, cluster_of, many_slices


def view_of(*objects):
    return view_node(cluster_of(*objects), "a")


def heatmap_rows(chart):
    for figure in chart.figures:
        [trace] = [trace for trace in go.Figure(figure).data if trace.type == "heatmap"]
        yield [row for line in trace.customdata for row in line if row is not None]


def test_cells_read_in_the_order_that_the_scheduler_tries_them():
    pool = {"resourceSliceCount": 2, "generation": 7}
    chart = slice_strip(
        view_of(
            resource_slice("a", [device("third")], name="s-2", pool=pool),
            resource_slice("a", [device("first"), device("second", TAINT)], name="s-10", pool=pool),
        )
    )
    for figure in chart.figures:
        go.Figure(figure)
        picture = Picture(chart, figure)
        assert picture.faults() == []
        in_reading_order = sorted(picture.cells, key=lambda cell: (cell[0].top, cell[0].left))
        assert [row.values[0] for _, row, _ in in_reading_order] == ["first", "second", "third"]
        assert {"generation 7 · 2 slices · complete", "2 / 64 devices", "1 / 128 devices"} <= {
            text for _, text in picture.labels
        }


def test_an_incomplete_pool_says_how_many_slices_it_has():
    chart = slice_strip(view_of(resource_slice("a", [device("x")], pool={"resourceSliceCount": 3})))
    assert "generation 1 · 1 of 3 slices · incomplete" in [text for _, text in Picture(chart).labels]
    assert [paint.legend for paint in chart.legend] == ["Unavailable"]


def test_capacities_colour_in_order_of_value():
    devices = [device(size.lower(), {"capacity": {"memory": {"value": size}}}) for size in ("1Ti", "80Gi", "512Mi")]
    view = view_of(resource_slice("a", [*devices, device("bare", index=0)]))
    assert colour_choices(view) == ["index", "memory"]
    assert [paint.legend for paint in slice_strip(view, "memory").legend] == ["512Mi", "80Gi", "1Ti", "Not set"]


def test_many_values_become_shades():
    assert [paint.legend for paint in slice_strip(view_of(*many_slices(1)), "index").legend] == ["0", "64", "127"]


def test_marks_say_what_was_taken_and_why_others_were_not():
    view = view_of(resource_slice("a", [device("x"), device("y"), device("z")]), *running("job", "a", "x"))
    chart = slice_strip(view, marks={(GPU, "a", "x"): Mark(False, "in use"), (GPU, "a", "y"): Mark(True)})
    assert [row.values[5:] for row in chart.table.rows] == [["Passed over: in use"], ["Taken"], []]
    [marks] = [
        trace for trace in go.Figure(chart.figures[0]).data if trace.type == "scatter" and trace.mode == "markers"
    ]
    assert marks.marker.symbol == ("circle-open", "circle")


def test_4096_devices_are_one_heatmap_in_order():
    assert all(rows == list(range(4096)) for rows in heatmap_rows(slice_strip(view_of(*many_slices(32)))))


def fleet_node(name, group="", free=4, **fields):
    usage = TypeUsage("H100", "gpu", ("dra",), 8, used=8 - free, free=free)
    return FleetNode(name, f"/nodes/{name}/", group, NodeSummary((usage,), Amount(1000, 64000), **fields))


@pytest.mark.parametrize(("count", "per_group"), [(1, 1), (7, 3), (60, 60), (61, 1), (300, 18), (900, 400)])
def test_nodes_are_equal_cells_that_link_to_their_pages(count, per_group):
    chart = fleet_heatmap(fleet_node(f"node-{n}", f"rack-{n // per_group}") for n in range(count))
    assert chart.figures[0]["layout"]["width"] <= 322
    for figure in chart.figures:
        picture = Picture(chart, figure)
        assert picture.faults() == []
        assert len({(area.right - area.left, area.bottom - area.top) for area, _, _ in picture.cells}) == 1
        assert {row.url for _, row, _ in picture.cells} == {f"/nodes/node-{n}/" for n in range(count)}


def test_groups_come_in_natural_order_with_the_unlabelled_last():
    chart = fleet_heatmap([fleet_node("a", ""), fleet_node("b", "rack-10"), fleet_node("c", "rack-2")])
    cells = sorted(Picture(chart).cells, key=lambda cell: cell[0].left)
    assert [row.values[0] for _, row, _ in cells] == ["c", "b", "a"]


def test_the_measure_decides_what_a_cell_says():
    nodes = [fleet_node("a", free=3), fleet_node("b", schedulable=False), FleetNode("c", "/c/", "", NodeSummary())]
    said = {
        label: [text for _, text in Picture(fleet_heatmap(nodes, measure)).labels if len(text) > 1]
        for measure, label in fleet_measures(nodes[0].summary.types)
    }
    assert said["H100"] == ["3 of 8 GPUs free", "Takes no pods", "Has none"]
    assert said["Devices (CPU on nodes with none)"] == ["3 of 8 GPUs free", "Takes no pods", "Size not known"]
    assert said["CPU requests"][0] == "63 CPUs free"


@pytest.mark.parametrize("count", [3, 61, 625])
def test_groups_are_named_cells_that_say_how_many_nodes_they_have(count):
    summary = fleet_node("a").summary
    chart = groups_heatmap(FleetGroup(f"rack-{n}", f"?in={n}", 1200, summary) for n in range(count))
    assert chart.table.rows[0].values == ("rack-0", "1,200", "4 of 8 H100", "63 of 64", "")
    for figure in chart.figures:
        picture = Picture(chart, figure)
        assert picture.faults() == []
        assert {f"rack-{n}" for n in range(count)} <= {text for _, text in picture.labels}


def test_an_empty_fleet_is_an_empty_figure():
    assert [go.Figure(figure).data for figure in fleet_heatmap([]).figures] == [()]
