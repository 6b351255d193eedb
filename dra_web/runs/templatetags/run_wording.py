"""A run in a few words."""

from typing import get_args

from django import template
from django.utils.safestring import SafeString

from allocator.analysis.variants import Variant
from allocator.model.causes import Outcome
from allocator.model.wording import counted
from dra_web.runs.kinds import title_of
from dra_web.runs.models import Run
from dra_web.templatetags.components import badge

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
# The report's own words for these would mislead after a count of pods.
_CHANGE_NAMES = {
    "added": "newly pending",
    "removed": "no longer pending",
    "other devices": "on other devices",
    "other cause": "with another cause",
}

register = template.Library()
register.filter("kind_title", title_of)


@register.filter
def outcomes(run: Run | Variant) -> list[tuple[str, int]]:
    """Returns each outcome with its count of pods, always in the same order."""
    return [(outcome, run.outcomes[outcome]) for outcome in get_args(Outcome) if outcome in run.outcomes]


@register.simple_tag
def outcome_badge(outcome: str, pods: int) -> SafeString:
    words = {"placed": f"{pods:,} would fit", "error": counted(pods, "error")}
    return badge(outcome, words.get(outcome, f"{pods:,} {outcome}"))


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
def change_name(change: str) -> str:
    return _CHANGE_NAMES.get(change, change)


@register.simple_tag
def change_badge(change: str, pods: int = 0) -> SafeString:
    name = change_name(change)
    return badge(name, f"{pods:,} {name}" if pods else "")


@register.filter
def poll_delay(run: Run) -> int:
    """Returns milliseconds: a tenth of the run's age, up to a second."""
    return 0 if run.age < AWAITED_SECONDS else min(1000, round(100 * run.age))
