"""`make bench`, or `make bench ARGS="scale --seed 7"`."""

import importlib
import signal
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
    missed = False
    for name in names or NAMES:
        benchmark = importlib.import_module(f"{__package__}.bench_{name}")
        click.secho(f"\n{name}: {benchmark.__doc__.splitlines()[0]}", bold=True)
        for figure in benchmark.run(seed):
            click.echo(f"  {figure}")
            missed |= not figure.met
    sys.exit(missed)


main()
