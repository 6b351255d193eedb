"""The one exception that bad input raises."""


class InputError(ValueError):
    """Input that cannot be used. Its text is for the person who supplied it, and never quotes a secret."""

    def __init__(
        self,
        problem: str,
        *,
        file: str = "",
        line: int = 0,
        subject: str = "",
        field: str = "",
        culprit: tuple[str, str] | None = None,
    ) -> None:
        """`culprit` is the kind and key of the object to mend, by which a caller that read the files finds `file`."""
        super().__init__(problem)
        self.problem = problem
        self.file = file
        self.line = line
        self.subject = subject
        self.field = field
        self.culprit = culprit

    def __str__(self) -> str:
        place = (self.file, f"line {self.line}" if self.line else "", self.subject, self.field)
        return ": ".join(part for part in (*place, self.problem) if part)


class InputTooLargeError(InputError):
    """Input past a stated limit of size."""
