import random

import plotly.graph_objects as go
import pytest
from msgspec.structs import replace

from allocator.analysis.occupancy import view_node
from allocator.cpu.views import PinnedContainer, Pinning
from allocator.model.claims import DeviceResult
from allocator.model.facts import Pin
from allocator.model.machine import Machine, NumaNode, PciDevice
from allocator.scheduling import simulate
from dra_web.charts import Step, node_map, placement_steps
from tests.builders import claim, device, node, pod, request, resource_slice, running
from tests.dra_web.charts.pictures import Picture
from tests.hardware import (
    NVIDIA,
    TAINT,
    cluster_of,
    gpu,
    gpu_slice,
    hami_node,
    hami_pod,
    machine,
    many_slices,
    mig_slices,
    sharing,
)


def chart_of(*objects, steps=(), pinning=None, **facts):
    return node_map(view_node(cluster_of(*objects, **facts), "a", pinning), steps)


def width_of(cell):
    return cell[0].right - cell[0].left


def random_machine(chance):
    cores = chance.choice([2, 4, 6, 12, 24, 48, 96])
    sizes = [size for size in (2, 3, 4, 6, 8, 12, 24, 48, 96) if cores / 16 <= size <= cores]
    made = machine(
        cores,
        chance.choice([1, 2, 2, 4, 8]),
        socket=chance.choice(sizes),
        numa=chance.choice(sizes),
        l3=chance.choice([None, *sizes]),
        more_nodes=tuple(NumaNode(250 + n, 16 << 30) for n in range(chance.choice([0, 0, 1, 6]))),
    )
    offline = {cpu.id for cpu in made.cpus[1:] if chance.random() < 0.1} if chance.random() < 0.3 else set()
    online = tuple(cpu for cpu in made.cpus if cpu.id not in offline)
    places = [None, *(numa.id for numa in made.numa_nodes)]
    devices = tuple(
        PciDevice("nic", f"eth{n}", f"0000:{n:02x}:00.0", f"pci0000:{n % 3}0", chance.choice(places), model="W" * n * 4)
        for n in range(chance.choice([0, 2, 9, 40]))
    )
    return replace(made, cpus=online, offline_cpus=tuple(sorted(offline)), devices=devices)


@pytest.mark.parametrize("seed", range(30))
def test_on_any_machine_nothing_overlaps_and_everything_is_in_its_own_boxes(seed):
    chance = random.Random(seed)
    made = random_machine(chance)
    chart = chart_of(
        *mig_slices("a", 2, numaNode=0), *running("job", "a", "gpu-0-mig-3g-4", driver=NVIDIA), machine=made
    )
    assert chart.figures[0]["layout"]["width"] <= 322
    for figure in chart.figures:
        picture = Picture(chart, figure)
        assert picture.faults() == []
        assert {str(cpu.id) for cpu in made.cpus} <= {text for _, text in picture.labels}
        for cpu in chance.sample(made.cpus, min(6, len(made.cpus))):
            titles = {title.removesuffix(" (part)") for title in picture.titles_around(f"CPU {cpu.id}")}
            assert titles - {f"L3 #{cpu.l3}"} == {f"Socket {cpu.socket}", f"NUMA node {cpu.numa}"}
        for pci in made.devices[:6]:
            home = "Devices" if pci.numa is None else f"NUMA node {pci.numa}"
            assert home in [title.removesuffix(" (part)") for title in picture.titles_around(pci.name)]


@pytest.mark.parametrize(
    ("shape", "titles"),
    [
        ({"socket": 8, "numa": 4, "l3": 2}, ["Socket 0", "NUMA node 0", "L3 #0"]),
        ({"socket": 2, "numa": 4}, ["NUMA node 0", "Socket 0"]),
        ({"socket": 8, "numa": 2, "l3": 4}, ["Socket 0", "L3 #0", "NUMA node 0"]),
        ({"socket": 4, "numa": 4, "l3": 4}, ["Socket 0", "NUMA node 0"]),
    ],
)
def test_boxes_nest_as_the_machine_does(shape, titles):
    assert Picture(chart_of(machine=machine(**shape))).titles_around("CPU 0") == titles


def test_768_cpus_fit_a_wide_page_within_a_screen():
    chart = chart_of(machine=machine(384, socket=192, numa=48, l3=16))
    assert Picture(chart).faults() == []
    assert chart.figures[-1]["layout"]["height"] < 1000


def test_hybrid_cores_and_offline_cpus_have_boxes_of_their_own():
    made = machine(4, 1)
    cpus = tuple(replace(cpu, kind="efficiency" if cpu.id else "performance") for cpu in made.cpus)
    picture = Picture(chart_of(machine=replace(made, cpus=cpus, offline_cpus=(7,))))
    assert [picture.titles_around(f"CPU {n}")[-1] for n in (0, 1, 7)] == [
        "Performance cores",
        "Efficiency cores",
        "Offline",
    ]


def test_a_machine_without_a_sibling_map_shows_its_cpus_by_numa_node():
    made = Machine(numa_nodes=(NumaNode(0, cpus=(0, 1)), NumaNode(1, cpus=(2, 3))))
    assert Picture(chart_of(machine=made)).titles_around("CPU 2") == ["NUMA node 1"]


def test_a_node_without_a_topology_still_shows_its_devices():
    fabric = resource_slice("", [device("far")], name="fabric", pool={"name": "fabric"}, allNodes=True)
    picture = Picture(chart_of(gpu_slice("a", [gpu(0, numaNode=1), gpu(1)]), fabric))
    assert [picture.titles_around(name) for name in ("gpu-0", "gpu-1", "far")] == [
        ["NUMA node 1"],
        ["Devices"],
        ["Shared devices"],
    ]


def test_a_pod_has_one_colour_for_its_pins_its_driver_cpus_and_its_devices():
    cpus = resource_slice("a", [device("cpu3", cpuID=3)], driver="dra.cpu")
    held = running("job", "a", "cpu3", driver="dra.cpu")
    chart = chart_of(cpus, *held, machine=machine(), pins=(Pin((1,), "main", "default/job"),))
    cells = [cell for cell in Picture(chart).cells if cell[1].holders]
    assert sorted(row.values[0] for _, row, _ in cells) == ["CPU 1", "CPU 3"]
    assert {(row.holders, marker["color"]) for _, row, marker in cells} == {(("default/job",), "var(--series-1-60)")}


def test_states_differ_in_pattern_and_inferred_pins_are_marked():
    pinning = Pinning((PinnedContainer("default/job", "main", "1"),), reserved="0", inferred=True)
    fpgas = resource_slice("a", [device("bad", TAINT)])
    held = running("other", "a", "gpu-0-mig-1g-6", driver=NVIDIA)
    chart = chart_of(fpgas, *mig_slices("a", 1), *held, machine=machine(), pinning=pinning)
    picture = Picture(chart)
    names = ("CPU 2", "CPU 0", "CPU 1", "bad", "gpu-0 slot 7")
    assert len({picture.named(name)[0][2].get("pattern", {}).get("shape") for name in names}) == 5
    assert "inferred" in picture.named("CPU 1")[0][1].values[3]
    assert {paint.legend for paint in chart.legend} == {"Free", "Reserved", "Tainted", "Blocked", "Pinning inferred"}


def test_mig_partitions_lie_at_their_true_size_and_position():
    picture = Picture(chart_of(*mig_slices("a", 1), *running("job", "a", "gpu-0-mig-3g-4", driver=NVIDIA)))
    [partition], [first] = picture.named("gpu-0-mig-3g-4"), picture.named("gpu-0 slot 0")
    assert width_of(partition) == pytest.approx(4 * width_of(first), abs=0.5)
    assert partition[0].left - first[0].left == pytest.approx(4 * width_of(first), abs=0.5)


def test_a_hami_card_shows_memory_cores_and_slots_by_holder():
    cells = Picture(chart_of(hami_node("a", cards=1), hami_pod("x", "a", 10000, 50))).named("card 0")
    held = {row.values[3].partition(":")[0]: width_of((area,)) for area, row, _ in cells if row.holders}
    whole = sum(map(width_of, cells)) / 3
    assert {name: round(width / whole, 2) for name, width in held.items()} == {
        "memory": 0.25,
        "cores": 0.5,
        "slots": 0.1,
    }


def test_an_overcommitted_card_stays_inside_its_tile():
    picture = Picture(chart_of(hami_node("a", cards=1), *(hami_pod(name, "a", 30000, 60) for name in "xy")))
    assert picture.faults() == []
    assert "120 / 100" in [text for _, text in picture.labels]


def test_partitions_that_overdraw_a_card_are_all_shown():
    held = [*running("x", "a", "gpu-0", driver=NVIDIA), *running("y", "a", "gpu-0-mig-3g-4", driver=NVIDIA)]
    picture = Picture(chart_of(*mig_slices("a", 1), *held))
    assert picture.faults() == []
    assert "150% / 100%" in [text for _, text in picture.labels]


def test_each_pod_of_a_shared_claim_has_a_stripe():
    cells = Picture(
        chart_of(
            gpu_slice("a", [gpu(0)]), *running("x", "a", "gpu-0", driver=NVIDIA), pod("y", claims=["x"], nodeName="a")
        )
    ).named("gpu-0")
    assert len({marker["color"] for _, _, marker in cells}) == 2


def test_consumable_capacity_is_drawn_by_share():
    shared = gpu(0, {"allowMultipleAllocations": True, "capacity": {"memory": {"value": "80Gi"}}})
    cells = Picture(chart_of(gpu_slice("a", [shared]), *sharing("x", "gpu-0", memory="20Gi"))).named("gpu-0")
    held, free = sorted(cells, key=width_of)
    assert (held[1].holders, round(width_of(free) / width_of(held))) == (("default/x",), 3)


def test_a_device_plugins_cards_are_shared_out_by_request():
    chart = chart_of(node("a", **{"nvidia.com/gpu": 4}), pod("x", {"nvidia.com/gpu": 3}, nodeName="a"))
    assert "3 / 4" in [text for _, text in Picture(chart).labels]


@pytest.mark.parametrize(
    ("offered", "used", "drawn", "label"),
    [
        (2, 0, ["GPU0", "GPU1"], "Free"),
        (2, 1, ["GPU0", "GPU1"], "1 of 2 in use"),
        (2, 2, ["GPU0", "GPU1"], "default/x"),
        (6, 6, ["nvidia.com/gpu"], "6 / 6"),
    ],
)
def test_a_device_plugins_cards_are_drawn_once_where_a_topology_lists_them_too(offered, used, drawn, label):
    cards = tuple(PciDevice("gpu", f"GPU{number}", f"0000:0{number}:00.0", numa=0) for number in range(2))
    objects = node("a", **{"nvidia.com/gpu": offered}), pod("x", {"nvidia.com/gpu": used}, nodeName="a")
    picture = Picture(chart_of(*objects, machine=replace(machine(), devices=cards)))
    rows = [row for _, row, _ in picture.cells if not row.values[0].startswith("CPU")]
    assert [(row.values[0], bool(row.holders)) for row in rows] == [(name, bool(used)) for name in drawn]
    assert label in [text for _, text in picture.labels]


def test_thousands_of_like_devices_fold_into_one_bar():
    picture = Picture(chart_of(*many_slices(8), *running("job", "a", "d0-0", "d0-1")))
    assert len(picture.cells) == 2
    assert "2 / 1,024" in [text for _, text in picture.labels]


def test_each_step_adds_to_those_before_it():
    steps = [
        Step("first", "x", cpus="0-1", devices=[DeviceResult("gpu", NVIDIA, "a", "gpu-0-mig-2g-0")]),
        Step("second", "y", cpus="1-2"),
    ]
    chart = chart_of(*mig_slices("a", 1), machine=machine(), steps=steps)
    pictures = [Picture(chart, step=step) for step in range(3)]
    assert [{row.values[0]: row.values[4] for _, row, _ in picture.cells if row.holders} for picture in pictures] == [
        {},
        {"CPU 0": "x", "CPU 1": "x", "gpu-0-mig-2g-0": "x"},
        {"CPU 0": "x", "CPU 1": "y", "CPU 2": "y", "gpu-0-mig-2g-0": "x"},
    ]
    assert [picture.faults() for picture in pictures] == [[], [], []]


def test_a_steps_colour_does_not_depend_on_where_it_lands():
    one, other = (
        chart_of(machine=machine(), steps=[Step("", "x", cpus=first), Step("", "y", cpus=second)])
        for first, second in ("07", "70")
    )
    assert one.holders == other.holders


def test_a_step_blocks_the_slot_that_it_strands():
    step = Step("first", "x", devices=[DeviceResult("gpu", NVIDIA, "a", "gpu-0-mig-1g-6")])
    chart = chart_of(*mig_slices("a", 1), steps=[step])
    states = [Picture(chart, step=number).named("gpu-0 slot 7")[0][1].values[3] for number in (0, 1)]
    assert states == ["Free for gpu-0, gpu-0-mig-3g-4", "Blocked: nothing that is offered fits here"]


def test_a_runs_placements_become_steps():
    waiting = [
        item for name in "xyz" for item in (pod(name, claims=[name]), claim(name, request(deviceClassName=NVIDIA)))
    ]
    steps = placement_steps(simulate(cluster_of(gpu_slice("a", [gpu(0), gpu(1)]), *waiting)).pods, "a")
    assert [(step.holder, step.note) for step in steps] == [("default/x", "gpu-0"), ("default/y", "gpu-1")]


def test_names_stay_text():
    chart = chart_of(gpu_slice("a", [device("<b>&x", productName="</script>")]))
    texts = [text for trace in chart.figures[-1]["data"] for text in trace.get("text", ())]
    assert "&lt;b&gt;&amp;x" in texts
    assert "<" not in chart.script()


def test_plotly_accepts_every_figure():
    chart = chart_of(
        *mig_slices("a", 1, whole=TAINT), machine=machine(offline_cpus=(99,)), steps=[Step("x", "x", cpus="1")]
    )
    for figure in chart.figures:
        assert len(go.Figure(figure).data) == len(figure["data"]) < 20
