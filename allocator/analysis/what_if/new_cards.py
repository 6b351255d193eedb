"""The HAMi annotations of a new node. Its cards are healthy, and are not those that a pod's id filter names."""

import json
import re
from collections.abc import Mapping

from allocator.readers.hami.annotations import items_in

_LISTS_CARDS = re.compile(r"hami\.io/node-(.+-register|register-.+|nvidia-score)|metax-tech\.com/node-gpu-devices")
_COMMA_HEALTH = 6  # The place of that field.


def with_new_cards(annotations: Mapping[str, str], node: str) -> dict[str, str]:
    return {key: _renewed(text, node) if _LISTS_CARDS.fullmatch(key) else text for key, text in annotations.items()}


def _renewed(text: str, node: str) -> str:
    try:
        if text.lstrip().startswith("["):
            return json.dumps([_json_card(card, node) for card in json.loads(text)])
        return "".join(_comma_card(entry.split(","), node) for entry in items_in(text, ":"))
    except (ValueError, TypeError, LookupError, RecursionError):
        return text  # The run reports it as malformed.


def _json_card(card: dict[str, object], node: str) -> dict[str, object]:
    if "id" in card:
        return card | {"id": f"{node}-{card['id']}", "health": True}
    card = card | {"uuid": f"{node}-{card['uuid']}"}
    if isinstance(links := card.get("score"), dict):
        return card | {"score": {f"{node}-{peer}": score for peer, score in links.items()}}
    return card | {"healthy": True}


def _comma_card(values: list[str], node: str) -> str:
    values[_COMMA_HEALTH] = "true"
    return f"{node}-{','.join(values)}:"
