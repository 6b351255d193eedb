"""Can each demand get its count from its own set, with nothing given twice?"""

from collections.abc import Sequence

from allocator.model import bitset


def can_match(demands: Sequence[tuple[int, int]]) -> bool:
    """`demands` holds (set, count) pairs. Augmenting paths move whole batches, as members are interchangeable."""
    total = sum(count for _, count in demands)
    # A set with enough for everybody can be served last, whatever the others took.
    tight = sorted((size, wanted, count) for wanted, count in demands if (size := wanted.bit_count()) < total)
    sets = [wanted for _, wanted, _ in tight]
    given = [0] * len(sets)
    free = -1
    for index, (_, _, missing) in enumerate(tight):
        while missing:
            path = _path_to_free(index, sets, given, free)
            if not path:
                return False
            sources = [*(given[holder] for holder in path[1:]), free]
            offers = [sets[taker] & source for taker, source in zip(path, sources, strict=True)]
            amount = min(missing, *(offer.bit_count() for offer in offers))
            handed_on = 0
            for taker, offer in zip(path, offers, strict=True):
                batch = bitset.lowest_members(offer, amount)
                given[taker] = given[taker] & ~handed_on | batch
                handed_on = batch
            free &= ~handed_on
            missing -= amount
    return True


def _path_to_free(start: int, sets: list[int], given: list[int], free: int) -> list[int]:
    """Demands of which each can take from the next, and the last from what is free. Empty if there are none."""
    paths = [[start]]
    unseen = set(range(start))
    for path in paths:
        wanted = sets[path[-1]]
        if wanted & free:
            return path
        holders = sorted(holder for holder in unseen if wanted & given[holder])
        unseen.difference_update(holders)
        paths.extend([*path, holder] for holder in holders)
    return []
