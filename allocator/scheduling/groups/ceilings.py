"""The early test: how many members a domain could take at the very most, by counting what is free."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from allocator.model.stock import UNLIMITED, Stock
from allocator.scheduling.groups.cycle import Cycle
from allocator.scheduling.groups.shapes import Shape
from allocator.scheduling.groups.site import Domain, Site

NO_NODES = "nodes that it may use"

Copies = Callable[[str], tuple[int, str]]  # For a node: how many fit at most, and what limits them.


class Ceiling(NamedTuple):
    members: int  # The running ones included.
    short: str


def ceiling(cycle: Cycle, domain: Domain, *, closely: bool) -> Ceiling:
    """Never below what any assignment could place. Unless `closely`, it takes only a glance at each node."""
    queued = len(cycle.queued)
    total, short, is_ample = 0, "", False
    useful: set[str] = set()
    for shape, count in cycle.counts.items():
        copies = counter(cycle.site, shape, closely)
        room = 0
        limits: dict[str, int] = {}  # How many nodes each stock limits.
        for node in domain.among(shape.allowed).names:
            fitting, limit = copies(node)
            limits[limit] = limits.get(limit, 0) + 1
            if fitting:
                useful.add(node)
                room += fitting
            if room >= queued:
                is_ample = True
                break
        total += min(room, count)
        if room < count and not short:
            short = max(limits, key=limits.__getitem__, default=NO_NODES)
    found = [Ceiling(total, short)]
    if len(cycle.counts) > 1 and not is_ample:
        found += _aggregates(cycle, useful, closely)
    members, short = min(found, key=attrgetter("members"))
    return Ceiling(len(cycle.running) + members, short)


def counter(site: Site, shape: Shape, closely: bool) -> Copies:
    """A function that counts the members a node could take. It holds until the scheduler's state changes."""
    rough = [(site.figures(stock.glance), amount, stock.name) for stock, amount in shape.demands.items()]
    close = [(site.figures(stock.free), amount, stock.name) for stock, amount in shape.demands.items() if closely]

    def copies(node: str) -> tuple[int, str]:
        fewest, limit = UNLIMITED, ""
        for glances, amount, name in rough:
            if (fitting := glances[node][1] // amount) < fewest:
                if fitting <= 0:
                    return 0, name
                fewest, limit = fitting, name
        for free, amount, name in close:
            if (fitting := free[node] // amount) < fewest:
                if fitting <= 0:
                    return 0, name
                fewest, limit = fitting, name
        return fewest, limit

    return copies


def hopeful_nodes(site: Site, shape: Shape, domain: Domain) -> Iterator[str]:
    """Those that the close count does not rule out for one member."""
    copies = counter(site, shape, closely=True)
    return (node for node in domain.among(shape.allowed).names if copies(node)[0])


def equipped_nodes(site: Site, shape: Shape, domain: Domain) -> Iterator[str]:
    """Those that might take one if they were empty."""
    totals = [(site.figures(stock.glance), amount) for stock, amount in shape.demands.items()]
    for node in domain.among(shape.allowed).names:
        for glances, amount in totals:
            if glances[node][0] < amount:
                break
        else:
            yield node


def _aggregates(cycle: Cycle, nodes: set[str], closely: bool) -> Iterator[Ceiling]:
    """Unlike shapes compete: of each stock, the smallest members use the least."""
    stocks: dict[Stock, None] = {stock: None for shape in cycle.counts for stock in shape.demands}
    for stock in stocks:
        if closely:
            close = cycle.site.figures(stock.free)
            free = sum(max(close[node], 0) for node in nodes)
        else:
            glances = cycle.site.figures(stock.glance)
            free = sum(max(glances[node][1], 0) for node in nodes)
        amounts: Counter[int] = Counter()
        for shape, count in cycle.counts.items():
            amounts[shape.demands.get(stock, 0)] += count
        yield Ceiling(sum(used <= free for used in accumulate(sorted(amounts.elements()))), stock.name)
