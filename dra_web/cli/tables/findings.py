"""Lint's findings."""

from collections import Counter
from collections.abc import Iterator, Sequence

from allocator.model.findings import Finding
from allocator.model.wording import counted, some_of
from dra_web.cli.tables.lines import Line, line, print_sections

_STYLES = {"error": "bold red", "warning": "yellow", "info": "cyan"}
_NOUNS = {"error": "error", "warning": "warning", "info": "note"}


def print_findings(findings: Sequence[Finding], objects: int) -> None:
    counts = Counter(finding.severity for finding in findings)
    found = ", ".join(counted(count, _NOUNS[severity]) for severity, count in counts.items()) or "No findings"
    checked = counted(objects, "object") if objects else "the node files"
    print_sections(*map(_lines, findings), [line((f"{found} in {checked}.", "bold"))])


def _lines(finding: Finding) -> Iterator[Line]:
    yield line((finding.severity, _STYLES[finding.severity]), (f" {finding.code}  ", "dim"), (finding.object, "bold"))
    yield line(finding.message, indent=2)
    if finding.also:
        yield line((f"Also {some_of(finding.also)}", "dim"), indent=2)
