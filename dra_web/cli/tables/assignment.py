"""CPU assignments: one or two in full, or many side by side."""

from collections.abc import Iterator, Sequence

from allocator.cpu.views import Assignment, AssignmentResult, PodAssignment, PolicyChoice
from allocator.model.policy_names import CLOSEST, CPU_POLICY_OPTIONS
from dra_web.cli.tables.lines import Cell, Line, hint, labelled, line, print_sections, table, warning_lines


def print_assignments(result: AssignmentResult) -> None:
    own, *changed = result.assignments
    own_title = f"With {result.node}'s own settings"
    if len(changed) < 2:
        print_sections(_in_full(own_title, own), *(_in_full("With your changes", each) for each in changed))
        return
    rows = [_summary_row(each, own) for each in result.assignments]
    print_sections(
        [_heading(own_title, own), *warning_lines(own.warnings)],
        table(("admitted", "numa nodes", "l3 caches", "split", "change"), rows),
        _refusals(result.assignments),
        [
            hint("Policy and scope are the Topology Manager's. The CPU policy is static in every row."),
            hint("The numbers are the most that any one pod gets."),
            hint("SPLIT counts the cores of which it gets only some threads."),
            hint("Give one set of settings to see its CPUs."),
        ],
    )


def _heading(title: str, assignment: Assignment) -> Line:
    return line((f"{title}: ", "bold"), ", ".join(assignment.choice.settings))


def _in_full(title: str, assignment: Assignment) -> Iterator[Line]:
    yield _heading(title, assignment)
    if assignment.before.problem:
        yield line(("kubelet would not start: ", "bold red"), assignment.before.problem)
    headings = ("pod", "verdict", "cpus", "numa", "l3", "whole cores", "split cores")
    yield from table(headings, map(_pod_row, assignment.pods))
    for pod in assignment.pods:
        yield line((f"{pod.pod}: ", "dim"), pod.message, (f" ({pod.code})" if pod.code else "", "dim"))
    yield from warning_lines(assignment.warnings)
    yield from warning_lines(warning for pod in assignment.pods for warning in pod.warnings)


def _pod_row(pod: PodAssignment) -> Sequence[Cell]:
    used = pod.footprint
    verdict = ("admitted", "green") if pod.outcome == "placed" else ("rejected", "red")
    if not used.count:
        return pod.pod, verdict, None, None, None, None, None
    numa_nodes, l3_caches = ",".join(map(str, used.numa_nodes)), ",".join(map(str, used.l3_caches))
    return pod.pod, verdict, used.cpus, numa_nodes, l3_caches, used.whole_cores, used.split_cores


def _summary_row(assignment: Assignment, own: Assignment) -> Sequence[Cell]:
    change = _change(assignment.choice, own.choice)
    if assignment.outcome == "refused":
        return ("invalid", "red"), None, None, None, change
    used = [pod.footprint for pod in assignment.pods if pod.outcome == "placed"]
    return (
        (f"{len(used)} of {len(assignment.pods)}", "green" if assignment.outcome == "placed" else "red"),
        max((len(each.numa_nodes) for each in used), default=None),
        max((len(each.l3_caches) for each in used), default=None),
        max((each.split_cores for each in used), default=None),
        (change, "dim" if assignment.pods == own.pods else "bold"),
    )


def _change(choice: PolicyChoice, own: PolicyChoice) -> str:
    added = [setting for setting in choice.settings if setting not in own.settings]
    switches = [setting for setting in own.settings if setting in (*CPU_POLICY_OPTIONS, CLOSEST)]
    dropped = [f"no {switch}" for switch in switches if switch not in choice.settings]
    return ", ".join(added + dropped) or "none: the node's own"


def _refusals(assignments: Sequence[Assignment]) -> Iterator[Line]:
    """Why kubelet would not start, and the first rejection of each kind."""
    own = assignments[0].choice
    told = set()
    for assignment in assignments:
        change = f"{_change(assignment.choice, own)}: " if assignment.choice != own else ""
        if assignment.before.problem and assignment.before.problem not in told:
            told.add(assignment.before.problem)
            yield labelled("invalid", (change, "bold"), assignment.before.problem, style="red")
        for pod in assignment.pods:
            if pod.code and pod.code not in told:
                told.add(pod.code)
                yield labelled("rejected", (change, "bold"), pod.message, style="red")
