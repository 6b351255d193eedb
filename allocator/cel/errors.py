"""The two ways in which a selector fails."""


class CompileError(Exception):
    """Not a valid selector. `line` and `column` count from 1, and are 0 if no one place is at fault."""

    def __init__(self, problem: str, line: int = 0, column: int = 0) -> None:
        super().__init__(problem)
        self.problem = problem
        self.line = line
        self.column = column

    def __str__(self) -> str:
        if not self.column:
            return self.problem
        line = f"line {self.line}, " if self.line > 1 else ""
        return f"{self.problem} ({line}column {self.column})"


class EvaluationError(Exception):
    """The selector failed on a device.

    If it asked for something that the device lacks, `section` is "attributes" or "capacity" and `domain` and `key`
    name it. Otherwise all three are empty.
    """

    def __init__(self, problem: str, *, section: str = "", domain: str = "", key: str = "") -> None:
        super().__init__(problem)
        self.section = section
        self.domain = domain
        self.key = key
