"""`dra-web assign`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options

if TYPE_CHECKING:
    from allocator.cpu.views import Assignment, PodAssignment
    from dra_web.cli.shared.terminal import Line


@click.command("assign")
@options.inputs
@click.option("--node", required=True, metavar="NAME", help="A node whose CPU topology is known.")
@click.option(
    "--pin",
    required=True,
    metavar="CPUS|PODS",
    help="One count (8), a count for each pod (16,8,4), or pods of the cluster (ns/a,ns/b).",
)
@click.option("--empty", is_flag=True, help="Start from an empty node, not from its current pinning.")
@click.option(
    "--cpu-options",
    metavar="NAME,...",
    help="The static policy's options, such as full-pcpus-only, in place of the node's. 'none' for none.",
)
@click.option("--topology-policy", metavar="NAME", help="none, best-effort, restricted or single-numa-node.")
@click.option("--topology-scope", metavar="NAME", help="container or pod.")
@click.option("--prefer-closest-numa-nodes", type=bool, metavar="BOOL", help="The Topology Manager's option.")
@click.option("--reserved-cpus", metavar="CPUSET", help="The CPUs that kubelet keeps back, as in 0,32.")
@options.output()
def command(
    files: tuple[str, ...],
    node_files: options.NodeFiles,
    node: str,
    pin: str,
    empty: bool,
    cpu_options: str | None,
    topology_policy: str | None,
    topology_scope: str | None,
    prefer_closest_numa_nodes: bool | None,
    reserved_cpus: str | None,
    output: str,
) -> None:
    """Show which CPUs kubelet would pin on a node.

    Given other settings, it shows the result under the node's own and then under those. The exit status is 1 if the
    last result rejects a pod.

    \b
    Example:
      dra-web assign --demo --node dpdk-a --pin 20 --topology-policy best-effort
    """
    from msgspec.structs import replace

    from allocator.cpu import PolicyChoice, assign_cpus
    from allocator.cpu.wanted import parse_wanted
    from dra_web.cli.shared.running import load_unchecked, print_json

    names = None if cpu_options is None else tuple(n for n in cpu_options.replace(",", " ").split() if n != "none")
    tried = PolicyChoice(names, topology_policy, topology_scope, prefer_closest_numa_nodes, reserved_cpus)
    choices = tuple(dict.fromkeys((PolicyChoice(), tried)))
    request = replace(parse_wanted(pin), node=node, start="empty" if empty else "current", choices=choices)
    result = assign_cpus(load_unchecked(files, node_files), request)
    if output == "json":
        print_json(result)
    else:
        from dra_web.cli.shared.terminal import print_lines

        titles = (f"With {node}'s own settings", "With your changes")
        sections = (_lines(title, each) for title, each in zip(titles, result.assignments, strict=False))
        print_lines([line for section in sections for line in section][:-1])
    raise SystemExit(0 if result.assignments[-1].outcome == "placed" else 1)


def _lines(title: str, assignment: Assignment) -> Iterator[Line]:
    from dra_web.cli.shared.terminal import table

    yield [(f"{title}: ", "bold"), (", ".join(assignment.choice.settings), "")]
    if assignment.before.problem:
        yield [("kubelet would not start: ", "bold red"), (assignment.before.problem, "")]
    else:
        headings = ("pod", "verdict", "cpus", "numa", "l3", "whole cores", "split cores")
        yield from table(headings, [_row(pod) for pod in assignment.pods])
    for pod in assignment.pods:
        yield [(f"{pod.pod}: ", "dim"), (pod.message, ""), (f" ({pod.code})" if pod.code else "", "dim")]
    for warning in (*assignment.warnings, *(warning for pod in assignment.pods for warning in pod.warnings)):
        yield [("warning  ", "yellow"), (warning.message, "")]
    yield ()


def _row(pod: PodAssignment) -> Line:
    used = pod.footprint
    places = (",".join(map(str, ids)) for ids in (used.numa_nodes, used.l3_caches))
    cells = (used.cpus, *places, used.whole_cores, used.split_cores)
    verdict = ("admitted", "green") if pod.outcome == "placed" else ("rejected", "red")
    return [(pod.pod, ""), verdict, *((str(cell) if used.count else "-", "") for cell in cells)]
