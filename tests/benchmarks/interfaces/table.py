"""Costs by interface and size of cluster, as Markdown."""

from dataclasses import dataclass, field

SIZES = (10, 500, 5000)


@dataclass
class Row:
    seconds: dict = field(default_factory=dict)  # By size, as are the queries.
    queries: dict = field(default_factory=dict)

    @property
    def growth(self):
        """From the middle size to the largest."""
        return self.seconds[SIZES[-1]] / self.seconds[SIZES[-2]]

    def cells(self):
        times = [_milliseconds(self.seconds[size]) if size in self.seconds else "" for size in SIZES]
        counts = sorted({self.queries[size] for size in SIZES[1:] if size in self.queries})
        return [*times, f"{self.growth:.1f}x" if len(self.seconds) > 1 else "", " to ".join(map(str, counts))]


class Table:
    def __init__(self, *sections):
        self.sections = {section: {} for section in sections}

    def add(self, section, label, size, seconds, queries=None):
        """A row that is measured in several ways keeps the worst."""
        row = self.sections[section].setdefault(label, Row())
        row.seconds[size] = max(seconds, row.seconds.get(size, 0))
        if queries is not None:
            row.queries[size] = max(queries, row.queries.get(size, 0))

    def extend(self, section, size, timings):
        for label, seconds in timings:
            self.add(section, label, size, seconds)

    def __str__(self):
        lines = [["Milliseconds of CPU", *(f"{size:,} nodes" for size in SIZES), "Growth", "Queries"]]
        lines.append(["---", *["--:"] * (len(SIZES) + 2)])
        for section, rows in self.sections.items():
            lines += [[f"**{section}**"], *([label, *row.cells()] for label, row in rows.items())]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _milliseconds(seconds):
    return f"{float(f'{1000 * seconds:.2g}'):,.0f}" if seconds >= 0.001 else "<1"
