"""A limit on work that is counted in steps, so that the same input always ends the same way."""

DEFAULT_STEPS = 1_000_000  # A step is one or two microseconds.


class OutOfBudgetError(Exception):
    """The search stopped without an answer either way."""


class Budget:
    __slots__ = ("limit", "spent")

    def __init__(self, limit: int = DEFAULT_STEPS) -> None:
        self.limit = limit
        self.spent = 0

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self.limit:
            raise OutOfBudgetError
