"""Sorting names, and finding the one that a person meant."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice

# Comparing spellings is slow, and both the word and the names come from users.
_LONGEST_WORD = 320
_MOST_COMPARED = 2_000


def natural_order(name: str) -> list[tuple[str, int]]:
    """A sort key under which rack-2 comes before rack-10."""
    return [(text, int(digits or -1)) for text, digits in re.findall("([^0-9]*)([0-9]{0,18})", name)]


def near_miss(word: str, known: Iterable[str], *, likeness: float = 0.8, partial: bool = False) -> str | None:
    """The known name that `word` is probably a slip for, if any. Case and punctuation are ignored.

    In order of preference: the same letters; with `partial`, the shortest name that contains them; the same letters
    in another order; the most similar name, if its similarity (0 to 1) reaches `likeness`.
    """
    sought = _letters(word[:_LONGEST_WORD])
    if not sought:
        return None
    names = {_letters(name): name for name in known}
    if sought in names:
        return names[sought]
    if partial and (containing := [letters for letters in names if sought in letters]):
        return names[min(containing, key=len)]
    compared = list(islice(names, _MOST_COMPARED))
    shuffled = [letters for letters in compared if sorted(letters) == sorted(sought)]
    close = get_close_matches(sought, shuffled, 1, 0) or get_close_matches(sought, compared, 1, likeness)
    return names[close[0]] if close else None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
