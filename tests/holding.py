"""`dra-web` with workers that wait in the middle of a run for as long as a file exists.

A test can so do harm at a known moment, however quick the engine is.
"""

import sys
import time
from pathlib import Path

HOLDING = (sys.executable, "-P", __file__)
HOLD = "hold"  # The file, in the server's folder.


def main():
    from dra_web import cli
    from dra_web.startup import setup_django

    setup_django()
    from dra_web.runs.attempt import Attempt
    from dra_web.runs.models import Run

    report = Attempt.progress

    def report_and_wait(attempt, done, total):
        report(attempt, done, total)
        is_leading = isinstance(attempt.job, Run) and attempt.job.kind != "simulate"  # It waits in its part instead.
        while Path(HOLD).exists() and not is_leading:
            time.sleep(0.02)
            report(attempt, done, total)  # Raises once the run is lost.

    Attempt.progress = report_and_wait
    cli.main()


if __name__ == "__main__":
    main()
