"""The words of a search, and what each matches."""

import re
from typing import NamedTuple

from allocator.analysis.device_types.terms import Terms
from allocator.model.errors import InputError

MAX_LENGTH = 600
MAX_WORDS = 8
_SHORTEST_ID = 6  # Less would match a UUID by chance.
_CARD = re.compile(r"(?:gpu|card)-?([0-9]{1,3})")
_SPACED_CARD = re.compile(r"(?<!\S)(gpu|card)\s+#?([0-9]{1,3})(?!\S)(\s+(on|of)(?=\s))?")


class Word(NamedTuple):
    text: str
    in_names: str  # What a device's `Terms.names` must contain.
    in_ids: bool  # Whether the text may instead be part of an id.
    is_card: bool

    def matches(self, terms: Terms) -> bool:
        return self.in_names in terms.names or (self.in_ids and self.text in terms.ids)

    def matches_node(self, name: str) -> bool:
        """Whether it narrows a search for devices down to that node."""
        return not self.is_card and self.text in name.lower()


Query = tuple[Word, ...]


def matches_device(query: Query, terms: Terms, node: str) -> bool:
    """Whether some word matches the device, and every other word its node."""
    others = [word for word in query if not word.matches(terms)]
    return len(others) < len(query) and all(word.matches_node(node) for word in others)


def parse_query(text: str) -> Query:
    if "\0" in text:
        raise InputError("a search cannot hold a NUL character")
    if len(text) > MAX_LENGTH:
        raise InputError(f"a search can have at most {MAX_LENGTH} characters")
    words = _SPACED_CARD.sub(r"\1-\2", text.lower()).split()
    if len(words) > MAX_WORDS:
        raise InputError(f"a search can have at most {MAX_WORDS} words")
    return tuple(map(_word, words))


def _word(text: str) -> Word:
    if card := _CARD.fullmatch(text):  # gpu-3 is neither gpu-30 nor the start of the UUID GPU-3f0a.
        return Word(text, f" gpu-{int(card[1])} ", in_ids=False, is_card=True)
    return Word(text, text, in_ids=len(text) >= _SHORTEST_ID, is_card=False)
