"""`dra-web lint`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from dra_web.cli.shared import options
from dra_web.cli.shared.file_command import FileCommand
from dra_web.cli.shared.inputs import Inputs, input_options
from dra_web.cli.shared.output import print_json, print_note, working
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from allocator.analysis.what_if import WhatIf
    from allocator.model.gates import FeatureGates


@click.command("lint", cls=FileCommand)
@input_options()
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@click.option(
    "--ignore",
    multiple=True,
    metavar="CODE,...",
    callback=options.comma_separated,
    help="Leave out the findings with these codes.",
)
@what_if_options
@options.feature_gates
@options.output()
def command(
    inputs: Inputs, gates: FeatureGates, strict: bool, ignore: tuple[str, ...], what_if: WhatIf | None, output: str
) -> None:
    """Find faults in slices, claims and kubelet settings.

    Slices alone will do. The exit status is 1 if a finding is an error.

    \b
    Examples:
      dra-web lint --demo
      dra-web lint --strict slices.yaml
    """
    from allocator.analysis.lint import LintReport, count_objects, lint
    from allocator.model.errors import InputError
    from allocator.model.names import near_miss
    from dra_web.cli.shared.loading import load_cluster

    cluster = load_cluster(inputs, what_if)
    objects = count_objects(cluster)
    if not (objects or inputs.node_files):  # A CI job that checks nothing must not pass.
        raise InputError("the input has no object of a kind that is checked, such as a ResourceSlice")
    with working("Checking"):
        findings = [finding for finding in lint(cluster, gates) if finding.code not in ignore]
    for code in ignore:
        if meant := near_miss(code, {finding.code for finding in findings}, likeness=0.9):
            print_note(f"--ignore {code}: did you mean {meant}?")
    if output == "json":
        print_json(LintReport(findings))
    else:
        from dra_web.cli.tables.findings import print_findings

        print_findings(findings, objects)
    failing = ("error", "warning") if strict else ("error",)
    raise SystemExit(1 if any(finding.severity in failing for finding in findings) else 0)
