from collections import Counter
from itertools import combinations
from random import Random

from allocator.dra.search.budget import Budget
from allocator.dra.search.packing import Item
from allocator.dra.search.tight_packing import fits_tightly


def fits_by_trying_everything(items, rooms, group_of):
    if not items:
        return True
    (size,), copies, bins, is_spread = items[0]
    for chosen in combinations([at for at, room in enumerate(rooms) if bins >> at & 1 and room >= size], copies):
        if not is_spread or len({group_of[at] for at in chosen}) == copies:
            after = [room - size * (at in chosen) for at, room in enumerate(rooms)]
            if fits_by_trying_everything(items[1:], after, group_of):
                return True
    return False


def test_it_agrees_with_trying_every_packing():
    answers = Counter()
    for random in map(Random, range(1500)):
        group_of = [random.randrange(3) for _ in range(5)]
        groups = [[at for at in range(5) if group_of[at] == group] for group in set(group_of)]
        items, rooms = [], [random.choice((0, 0, 0, 1)) for _ in range(5)]
        for _ in range(random.randint(2, 6)):
            size, copies = random.randint(1, 4), random.randint(1, 2)
            items.append(Item((size,), copies, random.choice((31, 31, random.randrange(32))), random.random() < 0.6))
            for at in random.sample(range(5), copies):
                rooms[at] += size
        answer = fits_tightly(items, [(room,) for room in rooms], groups, Budget())
        assert answer in (None, fits_by_trying_everything(items, rooms, group_of))
        answers[answer] += 1
    assert min(answers[True], answers[False]) > 200
