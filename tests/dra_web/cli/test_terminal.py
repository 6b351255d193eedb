"""What differs when the output is a terminal."""

import os
import pty
import re
import signal
import subprocess
from contextlib import contextmanager

from click.testing import CliRunner

from dra_web.cli import main
from dra_web.demo_files import OBJECTS
from tests.dra_web.cli.running import run
from tests.servers import DRA_WEB, wait_for

PENDING = ("simulate", "--demo", "--only", "research/six-gpus")


def on_a_terminal(*arguments, **environment):
    environment = {"TTY_COMPATIBLE": "1", "TERM": "xterm", "COLUMNS": "80", "NO_COLOR": None} | environment
    return CliRunner().invoke(main, arguments, env=environment, catch_exceptions=False).stdout


def test_long_lines_wrap_between_words_under_their_column():
    wrapped = re.sub(r"\x1b\[[\d;]*m", "", on_a_terminal(*PENDING))
    piped = run(*PENDING).stdout
    assert max(map(len, wrapped.splitlines())) <= 80 < max(map(len, piped.splitlines()))
    assert wrapped.split() == piped.split()
    assert wrapped.splitlines()[2].startswith(" " * 16)


def test_only_a_terminal_gets_colour_and_no_color_turns_it_off():
    red = "31m"
    assert (red in on_a_terminal(*PENDING), red in on_a_terminal(*PENDING, NO_COLOR="1")) == (True, False)
    assert "\x1b" not in run(*PENDING).stdout


def heed_interrupts():
    """A shell starts a background job with SIGINT ignored, and the job's children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def reading_slowly():
    """A `lint` that has said on its terminal that it is reading, and waits for its input."""
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    environment = os.environ | {"TERM": "xterm"}
    with (
        os.fdopen(ours, "rb", buffering=0) as terminal,
        os.fdopen(theirs, "wb") as stderr,
        subprocess.Popen(
            [*DRA_WEB, "lint", "-"], stdin=subprocess.PIPE, stderr=stderr, env=environment, preexec_fn=heed_interrupts
        ) as process,
    ):
        wait_for(lambda: b"0:00:01" in (terminal.read(4096) or b""))
        yield process


def test_slow_reading_shows_its_time():
    with reading_slowly() as process:
        process.communicate((OBJECTS / "training.yaml").read_bytes())
    assert process.returncode == 0


def test_an_interrupt_is_not_taken_for_a_verdict():
    with reading_slowly() as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130


def test_a_letter_that_the_output_cannot_encode_is_spelled_out():
    pod = "{apiVersion: v1, kind: Pod, metadata: {name: \u65e5}, spec: {containers: [{name: main}]}}".encode()
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*DRA_WEB, "simulate", "-"], input=pod, capture_output=True, env=environment)
    assert rb"default/\u65e5" in done.stdout
