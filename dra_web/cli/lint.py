"""`dra-web lint`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import click

from allocator.model.wording import counted, some_of
from dra_web.cli.shared import options
from dra_web.cli.shared.what_if import what_if_options

if TYPE_CHECKING:
    from collections.abc import Iterator

    from allocator.analysis.what_if import WhatIf
    from allocator.model.findings import Finding
    from allocator.model.gates import FeatureGates
    from dra_web.cli.shared.terminal import Line

_STYLES = {"error": "bold red", "warning": "yellow", "info": "cyan"}


@click.command("lint")
@options.inputs
@options.feature_gates
@click.option("--strict", is_flag=True, help="Exit with 1 on a warning too.")
@click.option("--ignore", multiple=True, metavar="CODE,...", help="Leave out the findings with these codes.")
@what_if_options
@options.output()
def command(
    files: tuple[str, ...],
    node_files: options.NodeFiles,
    gates: FeatureGates,
    strict: bool,
    ignore: tuple[str, ...],
    what_if: WhatIf,
    output: str,
) -> None:
    """Find faults in slices, claims and kubelet settings.

    Slices alone will do. The exit status is 1 if a finding is an error.

    \b
    Example:
      dra-web lint --demo
    """
    from allocator.analysis.lint import LintReport, lint
    from allocator.analysis.what_if import apply_what_if
    from allocator.model.errors import InputError
    from dra_web.cli.shared.running import load_unchecked, print_json, spinner

    cluster = apply_what_if(load_unchecked(files, node_files), what_if)
    if not (count := sum(1 for _ in cluster)):  # A CI job that checks nothing must not pass.
        raise InputError("the input has no object of a kind that is checked, such as a ResourceSlice")
    ignored = {code.strip() for code in ",".join(ignore).split(",")}
    with spinner("Checking"):
        findings = [finding for finding in lint(cluster, gates) if finding.code not in ignored]
    if output == "json":
        print_json(LintReport(findings))
    else:
        from dra_web.cli.shared.terminal import print_lines

        print_lines(_lines(findings, count))
    failing = ("error", "warning") if strict else ("error",)
    raise SystemExit(int(any(finding.severity in failing for finding in findings)))


def _lines(findings: list[Finding], objects: int) -> Iterator[Line]:
    for finding in findings:
        yield [(finding.severity, _STYLES[finding.severity]), (f" {finding.code}  ", "dim"), (finding.object, "bold")]
        yield [(f"  {finding.message}", "")]
        if finding.also:
            yield [(f"  Also {some_of(finding.also)}", "dim")]
        yield []
    counts = Counter(finding.severity for finding in findings)
    summary = ", ".join(
        counted(count, "note" if severity == "info" else severity) for severity, count in counts.items()
    )
    yield [(f"{summary or 'No findings'} in {counted(objects, 'object')}.", "bold")]
