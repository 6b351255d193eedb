"""A run in a few words."""

from typing import get_args

from django import template

from allocator.model.causes import Outcome
from dra_web.runs.kinds import title_of
from dra_web.runs.models import Run

AWAITED_SECONDS = 1  # For this long after a run is queued, a poll of its progress waits for it to end.

# How the options that are worth naming are worded, by their stored names.
_OPTION_WORDS = {
    "node": "{}",
    "pod": "{}",
    "scoring": "{}",
    "order": "{}",
    "searchSteps": "budget {:,}",
    "arrival": "arrival {}",
    "schedulingGates": "scheduling gates {}",
    "allFixes": "all fixes",
}

register = template.Library()
register.filter("kind_title", title_of)


@register.filter
def outcomes(run: Run) -> list[tuple[str, int]]:
    """Returns each outcome with its count of pods, always in the same order."""
    return [(outcome, run.outcomes[outcome]) for outcome in get_args(Outcome) if outcome in run.outcomes]


@register.filter
def own_options(run: Run) -> str:
    """Returns the options that differ from the defaults."""
    words = [wording.format(run.options[name]) for name, wording in _OPTION_WORDS.items() if name in run.options]
    return ", ".join([*words, *(f"{gate} off" for gate in run.options.get("gates", ()))])


@register.filter
def settings(run: Run) -> str:
    """Returns `own_options`, after a mention of the what-if if there is one."""
    return ", ".join(filter(None, ["what-if" if run.what_if else "", own_options(run)]))


@register.filter
def poll_delay(run: Run) -> int:
    """Returns milliseconds: a tenth of the run's age, up to a second."""
    return 0 if run.age < AWAITED_SECONDS else min(1000, round(100 * run.age))
