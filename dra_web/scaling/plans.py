"""Starting plans, and taking them further."""

from allocator.analysis.scaling import Plan, ScaleOptions, as_what_if
from dra_web.inventory.loading import load_namesakes
from dra_web.inventory.models import Cluster
from dra_web.runs.automatic import ensure_run
from dra_web.runs.jobs import draft_run, start_run
from dra_web.runs.kinds import SCALE_UP, options_of, scheduler_options
from dra_web.runs.models import Run
from dra_web.runs.results import load_result
from dra_web.runs.variations import simulate_with
from dra_web.scaling.policies import stored_policy


def ensure_plan(cluster: Cluster, like: Run | None) -> Run | None:
    """Returns the plan under the stored policy, with the options and what-if of `like`. May raise InputError."""
    if like is None:
        return ensure_run(draft_run(cluster, SCALE_UP))
    return ensure_run(draft_run(cluster, SCALE_UP, scheduler_options(like, ScaleOptions), like.changes))


def start_plan_like(run: Run, author: str) -> Run:
    """Queues a plan under the stored policy, with the revision, options and what-if of a simulation or a plan."""
    options = scheduler_options(run, ScaleOptions)
    return start_run(run.cluster, SCALE_UP, options, what_if=run.changes, revision=run.revision, author=author)


def start_simulation_of(run: Run, author: str) -> Run:
    """Queues an ordinary simulation, with a finished plan's nodes as its what-if."""
    plan: Plan = load_result(run, with_pods=False)
    nodes = load_namesakes(run.cluster, plan.add, run.revision)
    return simulate_with(run, as_what_if(nodes, options_of(run).policy, plan.add), author)


def has_other_policy(run: Run) -> bool:
    """Returns whether a plan was made under a policy other than the one stored now."""
    return bool(options_of(run).policy != stored_policy(run.cluster))
