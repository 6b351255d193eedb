"""Every command, job, page and endpoint at 10, 500 and 5,000 nodes, as the table of docs/performance.md."""

from contextlib import ExitStack

from tests.benchmarks.interfaces import commands
from tests.benchmarks.interfaces.table import SIZES, Table
from tests.benchmarks.measuring import Figure, generated_file, new_database
from tests.servers import running_server

COMMANDS, JOBS = "Commands", "Jobs"


def run(seed):
    with new_database() as folder, ExitStack() as stack:
        from tests.benchmarks.interfaces import jobs, requests

        table, subjects = Table(COMMANDS, JOBS, requests.PAGES, requests.REST, requests.FIRST, requests.WHOLE), {}
        for size in SIZES:
            subjects[size] = jobs.Subject(f"of-{size}", stack.enter_context(generated_file(size, 10 + size // 5, seed)))
            for work in (jobs.imports, jobs.runs):
                table.extend(JOBS, size, work(subjects[size]))
        for size, subject in subjects.items():
            for section, label, seconds, queries in requests.measure(subject):
                table.add(section, label, size, seconds, queries)
        for size, subject in subjects.items():
            table.extend(COMMANDS, size, commands.on_files(subject))
        requests.drop_ordinary_first_times(table)
        with running_server(folder) as server:
            for size, subject in subjects.items():
                table.extend(COMMANDS, size, commands.on_a_server(subject, server))
        table.extend(COMMANDS, SIZES[0], commands.on_no_cluster())
    print(f"\n{table}\n")
    largest = {label: row.seconds[SIZES[-1]] for label, row in table.sections[JOBS].items()}
    yield Figure("Import against reading", largest[jobs.IMPORT] / largest[jobs.READING], "x", at_most=3)
    ratio = largest[jobs.NEXT_WHAT_IF] / largest[jobs.FIRST_WHAT_IF]
    yield Figure("Another what-if against the first", ratio, "x", at_most=0.9)
    yield from requests.misses(table)
