"""What a worker listens for."""

from dra_web.celery import RUN_TASK, app
from dra_web.runs.execution import execute_run


@app.task(name=RUN_TASK)
def run(run_id: int) -> None:
    execute_run(run_id)
