from click.testing import CliRunner

from dra_web.cli import main


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def lines(result):
    """Without the padding of their columns."""
    return [" ".join(line.split()) for line in result.stdout.splitlines()]
