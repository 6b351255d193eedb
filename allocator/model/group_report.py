"""What a run says about a group of pods, beyond what it says about each member."""

from allocator.model.base import Value
from allocator.model.wording import counted


class DomainResult(Value, frozen=True, omit_defaults=False):
    """A domain that did not get the group."""

    name: str
    fits: int  # How many members would be on its nodes, the running ones included.
    exact: bool  # If not, the count of free resources settled it, and `fits` is an upper bound.
    short: str  # What ran out; empty if nothing did.
    message: str = ""  # Why the first member that found no node did not.

    def takes(self, wanted: int) -> str:
        return f"{'' if self.exact else 'at most '}{self.fits:,} of {wanted:,}"


class Arrival(Value, frozen=True, omit_defaults=False):
    """What becomes of a group if its members reach the scheduler in one way."""

    arrival: str
    domain: str
    placed: int
    stranded: tuple[str, ...]

    @property
    def manner(self) -> str:
        return self.arrival.replace("-", " ")


class Assignment(Value, frozen=True, omit_defaults=False):
    """The outcome of the search for a way to place a group that the greedy pass refuses."""

    outcome: str  # `found`, `none` or `out_of_budget`.
    steps: int
    budget: int
    nodes: dict[str, str] = {}  # By pod, in an order in which they can be placed.

    @property
    def sentence(self) -> str:
        return {
            "found": f"Another assignment would fit, found in {self.steps:,} of {self.budget:,} steps.",
            "none": "No other assignment of its members to nodes would fit either.",
            "out_of_budget": f"Whether another assignment would fit was not settled in {counted(self.budget, 'step')}.",
        }[self.outcome]
