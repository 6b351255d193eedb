"""Keeps child processes alive for exactly as long as this one lives."""

import contextlib
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.process import BaseProcess

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE_SECONDS = 3

logger = logging.getLogger(__name__)


def _die_with(parent: int) -> None:
    """A parent that is killed outright cannot tell its children, so they watch for it."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os.killpg(0, signal.SIGKILL)


def _child(target: Callable[[], None], parent: int) -> None:
    os.setsid()  # Its own children end with its group.
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    threading.Thread(target=_die_with, args=[parent], daemon=True).start()
    target()


def _start(target: Callable[[], None]) -> BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=_child, args=[target, os.getpid()])
    process.start()
    return process


def _kill(process: BaseProcess) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if process.pid:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.join()


def supervise(targets: Mapping[str, Callable[[], None]], on_start: Callable[[], None]) -> None:
    """Runs each target in a fork, again if it ends, until a signal says to stop."""
    stopping: list[int] = []
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # Leave nohup its effect.
            signal.signal(number, lambda received, _frame: stopping.append(received))
    children = {name: _start(target) for name, target in targets.items()}
    try:
        on_start()
        while not stopping:
            time.sleep(0.2)
            for name, child in children.items():
                if child.exitcode is not None and not stopping:
                    logger.warning("The %s ended with status %d, and is started again.", name, child.exitcode)
                    _kill(child)
                    time.sleep(1)
                    children[name] = _start(targets[name])
    finally:
        deadline = time.monotonic() + _GRACE_SECONDS
        for child in children.values():
            child.terminate()
        for child in children.values():
            child.join(max(0, deadline - time.monotonic()))
            _kill(child)
