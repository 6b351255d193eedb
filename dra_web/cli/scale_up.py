"""`dra-web scale-up`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.file_command import FileCommand, SectionOption
from dra_web.cli.shared.inputs import Inputs, input_options
from dra_web.cli.shared.output import print_json, working
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf


_NO_POLICY = """Missing option '--policy'. It names a file that says which nodes may be added:

  nodeGroups:
    - {name: gpu, like: A-NODE-TO-COPY, max: 20}
  limits:  # Optional.
    - {name: cards, driver: gpu.nvidia.com, max: 160}"""
_flag = partial(click.option, cls=SectionOption, section="The autoscaler's flags, added to the policy", multiple=True)


@click.command("scale-up", cls=FileCommand)
@input_options()
@click.option("--policy", "policy_file", metavar="FILE", help="Node groups and limits. Needed without --demo.")
@options.only
@_flag("--cores-total", metavar="MIN:MAX", help="A limit on cores.")
@_flag("--memory-total", metavar="MIN:MAX", help="A limit on memory, in GiB.")
@_flag("--max-nodes-total", metavar="NUMBER", help="A limit on nodes; 0 for none.")
@_flag("--gpu-total", metavar="TYPE:MIN:MAX", help="A limit on one type of GPU. Repeatable.")
@_flag("--expander", metavar="NAME,...", help="Picks a group: least-waste, most-pods, least-nodes, priority or price.")
@what_if_options
@options.scheduler
@options.order
@options.output("yaml", meaning="Tables for people, the plan as JSON, or the new nodes as Kubernetes YAML.")
def command(
    inputs: Inputs,
    policy_file: str | None,
    only: tuple[str, ...],
    cores_total: tuple[str, ...],
    memory_total: tuple[str, ...],
    max_nodes_total: tuple[str, ...],
    gpu_total: tuple[str, ...],
    expander: tuple[str, ...],
    what_if: WhatIf | None,
    output: str,
    **settings: object,
) -> None:
    """Plan which nodes to add, within limits.

    The plan is for the pending pods, and also lists the nodes that are not needed. The exit status is 1 if a pod would
    still wait.

    \b
    A policy:
      nodeGroups: [{name: h100, like: h100-a, max: 20}]
      limits: [{name: cards, driver: gpu.nvidia.com, max: 160}]

    \b
    Examples:
      dra-web scale-up --demo --max-nodes-total 20
      dra-web scale-up cluster.yaml job.yaml --policy policy.yaml --only ns/job
    """
    from msgspec.structs import replace

    from allocator.analysis.scaling import ScaleOptions, nodes_yaml, plan_scale_up
    from allocator.analysis.what_if.names import narrowed
    from allocator.model.report import Report
    from dra_web.cli.shared.loading import load_for_scheduling
    from dra_web.cli.shared.policy import load_policy, naming_the_policy
    from dra_web.demo_files import POLICY

    if not (policy_file or inputs.demo):
        raise click.UsageError(_NO_POLICY)
    policy_file = policy_file or str(POLICY)
    flags = {
        "cores-total": cores_total,
        "memory-total": memory_total,
        "max-nodes-total": max_nodes_total,
        "gpu-total": gpu_total,
        "expander": expander,
    }
    policy = load_policy(policy_file, flags)
    asked = options.engine_options(ScaleOptions, policy=policy, **settings)
    cluster = load_for_scheduling(inputs, what_if)
    with naming_the_policy(policy_file), working("Planning") as progress:
        plan = plan_scale_up(cluster, asked, progress)
    if only:
        plan = replace(plan, pods=narrowed(Report(plan.pods), only).pods)
    if output == "json":
        print_json(plan)
    elif output == "yaml":
        with working("Writing"):
            text = nodes_yaml(cluster, policy, plan.add)
        click.echo(text, nl=False)
    else:
        from dra_web.cli.tables.plan import print_plan

        print_plan(plan)
    raise SystemExit(0 if Report(plan.pods).all_placed else 1)
