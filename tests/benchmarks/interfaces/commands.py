"""Whole `dra-web` processes."""

import json

from dra_web.cli import main
from tests.benchmarks.measuring import run_command

# Below, or as the requests and jobs that they serve, or in the benchmark of sync.
_TIMED_ELSEWHERE = ("export", "push", "token", "manage", "serve", "worker", "sync")


def on_files(subject):
    """Pairs of a label and seconds."""
    policy = subject.file.with_name("policy.json")
    policy.write_text(json.dumps(subject.policy))
    arguments = {
        "simulate": (),
        "capacity": ("--pod", subject.pod),
        "scale-up": ("--policy", policy),
        "lint": (),
        "order": (),
        "assign": ("--node", subject.node, "--pin", 4),
        "find": (subject.searches[0],),
        "node": (subject.node,),
        "compare": ("--order", "smallest-fit"),
    }
    assert {*arguments, *_TIMED_ELSEWHERE} == set(main.list_commands(None)), "a command is not timed"
    for name, own in arguments.items():
        yield f"`{name}`", run_command(name, *own, subject.file, "-o", "json").cpu_seconds


def on_a_server(subject, server):
    """The client's share. The server's is that of the endpoint and the job."""
    file, access = subject.file.with_name("export.json.gz"), ("--url", server.url, "--token", server.token)
    yield "`export`", run_command("export", file, "--cluster", subject.name, *access).cpu_seconds
    yield "`push` of that export", run_command("push", file, "--cluster", f"{subject.name}-copy", *access).cpu_seconds


def on_no_cluster():
    for arguments in ("--help", "simulate --help", "token create bench", "manage check"):
        yield f"`{arguments}`", min(run_command(*arguments.split()).cpu_seconds for _ in range(2))
