"""`make bench`, or `make bench ARGS="scale --seed 7"`."""

import importlib
import signal
import subprocess
import sys
from pathlib import Path

import click

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--seed", default=1, help="For the generated inputs.")
def main(names, seed):
    """Run these benchmarks, or all. The exit status is 1 if a target is missed."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that child processes are stopped.
    if len(names) != 1:  # Each gets a process, since some set Django up or leave a large heap.
        commands = [[sys.executable, "-m", __package__, name, f"--seed={seed}"] for name in names or NAMES]
        sys.exit(any(list(map(subprocess.call, commands))))
    benchmark, missed = importlib.import_module(f"{__package__}.bench_{names[0]}"), False
    click.secho(f"\n{names[0]}: {benchmark.__doc__.splitlines()[0]}", bold=True)
    for figure in benchmark.run(seed):
        click.echo(f"  {figure}")
        missed |= not figure.met
    sys.exit(missed)


main()
