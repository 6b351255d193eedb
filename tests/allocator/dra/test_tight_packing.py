from collections import Counter
from operator import add, sub
from random import Random

from allocator.dra.search import tight_packing
from allocator.dra.search.budget import Budget
from allocator.dra.search.packing import Item


def fits_by_trying_everything(items, rooms):
    if not items:
        return True
    size, _, bins = items[0]
    for chosen in (at for at in range(len(rooms)) if bins >> at & 1):
        after = [tuple(map(sub, room, size)) if at == chosen else room for at, room in enumerate(rooms)]
        if min(map(min, after)) >= 0 and fits_by_trying_everything(items[1:], after):
            return True
    return False


def nearly_full_bins(random):
    axes = range(random.randint(2, 3))
    items, rooms = [], [tuple(random.choice((0, 0, 0, 1)) for _ in axes) for _ in range(4)]
    for _ in range(random.randint(2, 7)):
        size, at = tuple(random.randint(0, 3) for _ in axes), random.randrange(4)
        items.append(Item(size, 1, random.choice((15, 15, 15, random.randrange(16)))))
        rooms[at] = tuple(map(add, rooms[at], size))
    return items, rooms


def test_it_agrees_with_trying_every_packing(monkeypatch):
    monkeypatch.setattr(tight_packing, "pack", lambda *_: "does not suit")
    answers = Counter()
    for random in map(Random, range(2500)):
        items, rooms = nearly_full_bins(random)
        chosen = tight_packing.pack_tightly(items, rooms, Budget())
        if chosen == "does not suit":
            continue
        assert (chosen is not None) == fits_by_trying_everything(items, rooms)
        answers[chosen is not None] += 1
        if chosen:
            pinned = [item._replace(bins=item.bins & 1 << at) for item, at in zip(items, chosen, strict=True)]
            assert fits_by_trying_everything(pinned, rooms)
    assert min(answers[True], answers[False]) > 200
