"""What trying a selector gives."""

from allocator.dra.causes import Correction
from allocator.model.base import Value
from allocator.model.wording import short_name


class SyntaxProblem(Value, frozen=True):
    """Line and column count from 1, and are 0 if no one place is at fault."""

    message: str
    line: int
    column: int


class ClauseCount(Value, frozen=True):
    text: str
    alone: int  # The devices that pass it.
    left: int  # Those that pass the clauses before it too.
    failing: int


class Failure(Value, frozen=True):
    error: str
    driver: str
    slice: str
    device: str


class SliceMatch(Value, frozen=True):
    slice: str
    driver: str
    node: str  # Empty if the slice is not local to one.
    total: int
    devices: tuple[str, ...]
    values: dict[str, tuple[str, ...]]  # Some that the matching devices have, of each name that the selector reads.


class SelectorTrial(Value, frozen=True, kw_only=True, omit_defaults=False):
    devices: int  # Those that it was tried on.
    drivers: tuple[str, ...]  # Theirs.
    matching: int = 0
    failing: int = 0
    matching_slices: int = 0
    problem: SyntaxProblem | None = None
    clauses: tuple[ClauseCount, ...] = ()
    failures: tuple[Failure, ...] = ()  # One for each driver on whose devices it fails.
    advice: str = ""
    correction: Correction | None = None
    matches: tuple[SliceMatch, ...] = ()  # The first few slices.


class PublishedName(Value, frozen=True):
    name: str  # Qualified.
    section: str  # attributes or capacity.
    types: dict[str, str]  # Each with the name of a slice that publishes it so.
    values: tuple[str, ...]  # A few.
    distinct: int
    example: str  # A clause that tests it.

    @property
    def short_name(self) -> str:
        return short_name(self.name)
