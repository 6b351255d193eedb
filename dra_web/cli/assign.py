"""`dra-web assign`."""

from functools import partial

import click

from allocator.model.policy_names import CPU_POLICY_OPTIONS, TOPOLOGY_POLICIES, TOPOLOGY_SCOPES
from dra_web.cli.shared import options
from dra_web.cli.shared.file_command import FileCommand, SectionOption
from dra_web.cli.shared.inputs import Inputs, input_options
from dra_web.cli.shared.output import print_json, working

_MEANINGS = "\n".join(f"  {name}\n      {meaning}" for name, meaning in CPU_POLICY_OPTIONS.items())
_setting = partial(
    click.option, cls=SectionOption, section="Settings to try (repeat one to compare its values)", multiple=True
)


def _option_sets(_context: click.Context, _option: click.Parameter, sets: tuple[str, ...]) -> list[tuple[str, ...]]:
    known = click.Choice([*CPU_POLICY_OPTIONS, "none"])
    return [tuple(name for name in text.replace(",", " ").split() if known(name) != "none") for text in sets]


@click.command("assign", cls=FileCommand, epilog=f"\b\nCPU options:\n{_MEANINGS}")
@input_options()
@click.option("--node", metavar="NAME", help="Needed if the CPU topology of more than one is known.")
@click.option(
    "--pin",
    required=True,
    metavar="CPUS|PODS",
    help="A number of CPUs (8), one for each pod (16,8,4), or pods of the cluster (ns/a,ns/b).",
)
@click.option("--empty", is_flag=True, help="Start from an empty node, not from its current pinning.")
@click.option("--compare", is_flag=True, help="Also try each policy, scope and CPU option, one change at a time.")
@_setting(
    "--cpu-options",
    metavar="NAME,...",
    callback=_option_sets,
    help="The CPU options below, in place of the node's; or none.",
)
@_setting("--topology-policy", type=click.Choice(TOPOLOGY_POLICIES), help="How strictly to keep to NUMA nodes.")
@_setting("--topology-scope", type=click.Choice(TOPOLOGY_SCOPES), help="Align each container, or the pod as a whole.")
@_setting("--prefer-closest-numa-nodes", type=bool, metavar="BOOL", help="The Topology Manager's option.")
@_setting("--reserved-cpus", metavar="CPUSET", help="The CPUs that kubelet keeps back, as in 0,32.")
@options.output()
def command(
    inputs: Inputs,
    node: str | None,
    pin: str,
    empty: bool,
    compare: bool,
    cpu_options: list[tuple[str, ...]],
    topology_policy: tuple[str, ...],
    topology_scope: tuple[str, ...],
    prefer_closest_numa_nodes: tuple[bool, ...],
    reserved_cpus: tuple[str, ...],
    output: str,
) -> None:
    """Show which CPUs kubelet would pin, and compare its options.

    The result under the node's own settings comes first, then that under each combination of those given. The exit
    status is 1 if none of the settings tried admits every pod.

    \b
    Examples:
      dra-web assign --demo --node dpdk-a --pin 8 --compare
      dra-web assign --demo --node dpdk-a --pin 20 --topology-policy best-effort
      dra-web assign --node-file mine=lscpu.txt --pin 8,8 --compare
    """
    from msgspec.structs import replace

    from allocator.analysis.kubelet_options import combinations, compare_choices, is_admitted, node_to_assign_on
    from allocator.cpu.wanted import parse_wanted
    from dra_web.cli.shared.loading import load_cluster

    choices = combinations(cpu_options, topology_policy, topology_scope, prefer_closest_numa_nodes, reserved_cpus)
    request = replace(parse_wanted(pin), start="empty" if empty else "current", choices=choices)
    cluster = load_cluster(inputs)
    request = replace(request, node=node_to_assign_on(cluster, node))
    with working("Pinning"):
        result = compare_choices(cluster, request, with_single_changes=compare)
    if output == "json":
        print_json(result)
    else:
        from dra_web.cli.tables.assignment import print_assignments

        print_assignments(result)
    raise SystemExit(0 if is_admitted(result) else 1)
