"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # Takes the steps done and their total. It may raise, to stop the work.
