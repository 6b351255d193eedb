from collections import Counter
from itertools import combinations
from operator import add, sub
from random import Random

from allocator.dra.search import tight_packing
from allocator.dra.search.budget import Budget
from allocator.dra.search.packing import Item


def fits_by_trying_everything(items, rooms, group_of):
    if not items:
        return True
    size, copies, bins, is_spread = items[0]
    for chosen in combinations([at for at in range(len(rooms)) if bins >> at & 1], copies):
        after = [tuple(map(sub, room, size)) if at in chosen else room for at, room in enumerate(rooms)]
        is_allowed = min(map(min, after)) >= 0 and (not is_spread or len({group_of[at] for at in chosen}) == copies)
        if is_allowed and fits_by_trying_everything(items[1:], after, group_of):
            return True
    return False


def nearly_full_bins(random):
    axes, most_copies = range(random.randint(1, 3)), random.randint(1, 2)
    items, rooms = [], [tuple(random.choice((0, 0, 0, 1)) for _ in axes) for _ in range(4)]
    for _ in range(random.randint(2, 7)):
        size, copies = tuple(random.randint(0, 3) for _ in axes), random.randint(1, most_copies)
        items.append(Item(size, copies, random.choice((15, 15, 15, random.randrange(16))), random.random() < 0.6))
        for at in random.sample(range(4), copies):
            rooms[at] = tuple(map(add, rooms[at], size))
    return items, rooms


def test_it_agrees_with_trying_every_packing(monkeypatch):
    monkeypatch.setattr(tight_packing, "pack", lambda *_: "does not suit")
    answers = Counter()
    for random in map(Random, range(2500)):
        items, rooms = nearly_full_bins(random)
        group_of = [random.randrange(3) for _ in rooms]
        groups = [[at for at in range(4) if group_of[at] == group] for group in set(group_of)]
        chosen = tight_packing.pack_tightly(items, rooms, Budget(), groups)
        if chosen == "does not suit":
            continue
        assert (chosen is not None) == fits_by_trying_everything(items, rooms, group_of)
        answers[chosen is not None] += 1
        if chosen and all(item.copies == 1 for item in items):
            pinned = [item._replace(bins=item.bins & 1 << at) for item, at in zip(items, chosen, strict=True)]
            assert fits_by_trying_everything(pinned, rooms, group_of)
    assert min(answers[True], answers[False]) > 200
