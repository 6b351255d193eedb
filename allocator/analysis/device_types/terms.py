"""The names and ids that hardware can be searched by."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from allocator.analysis.device_types.hardware import Hardware
from allocator.model.slices import Device

_ID_ATTRIBUTES = ("uuid", "parentUUID", "mac")
_MOST_PLUGIN_CARDS = 256  # A node's capacity may claim any number.
_NUMBERED = re.compile(r"gpu-[0-9]+(?=-|$)")


class Terms(NamedTuple):
    """In lower case, with a space on both sides of each, so that a database can test them as we do."""

    names: str = ""
    ids: str = ""


def terms_from(names: Iterable[str], ids: Iterable[str]) -> Terms:
    return Terms(f" {' '.join(names)} ".lower(), f" {' '.join(ids)} ".lower())


@lru_cache(maxsize=256)
def _id_keys(driver: str) -> list[str]:
    return [key for name in _ID_ATTRIBUTES for key in (name, f"{driver}/{name}")]


def device_ids(driver: str, device: Device) -> list[str]:
    attributes = device.attributes
    return [text for key in _id_keys(driver) if key in attributes and (text := attributes[key].string)]


def card_name(piece: Hardware) -> str:
    """`gpu-3` for the card of that index, however its driver names or cuts it."""
    if piece.card:
        return f"gpu-{piece.card.index}"
    if numbered := _NUMBERED.match(piece.name):
        return numbered[0]
    is_gpu = piece.kind == "gpu" and piece.devices
    index = piece.devices[0].device.attribute(piece.driver, f"{piece.driver}/index") if is_gpu else None
    return f"gpu-{index.integer}" if index and index.integer is not None else piece.name


def plugin_card_names(piece: Hardware) -> list[str]:
    """A device plugin only counts its GPUs, so they are taken to be numbered from 0."""
    return [f"gpu-{index}" for index in range(min(piece.count, _MOST_PLUGIN_CARDS))] if piece.kind == "gpu" else []


def node_terms(hardware: Iterable[Hardware]) -> Terms:
    """Without CPUs, which are many and named alike on every node."""
    names, ids = [], []
    for piece in hardware:
        if piece.kind == "cpu":
            continue
        if piece.resources:
            names += plugin_card_names(piece)
            continue
        names.append(card_name(piece))
        names += [view.device.name for view in piece.devices]
        if piece.card:
            ids.append(piece.card.id)
        # Partitions that are made on demand have no id but their card's.
        for view in piece.devices[:1] if piece.counters is not None else piece.devices:
            ids += device_ids(piece.driver, view.device)
    return terms_from(dict.fromkeys(names), ids)
