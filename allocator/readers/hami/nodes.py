"""A node's cards, from each form in which HAMi's device plugins state them."""

import math
import re

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from allocator.model.cards import MAX_CARDS, Amount, Card, Profile
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.readers.hami.annotations import decode, items_in

_COMMA_FIELDS = "id", "count", "devmem", "devcore", "type", "numa", "health", "index", "mode"
_DRS_PROFILE = re.compile(r"([1-9]\d{0,3})g\.(\d{1,4})gb")


class _Registration(Struct):
    """Its fields are named as those of a Card."""

    id: str
    index: Amount = 0
    model: str = field(default="", name="type")
    slots: Amount = field(default=0, name="count")
    memory: Amount = field(default=0, name="devmem")
    cores: Amount = field(default=0, name="devcore")
    healthy: bool = field(default=False, name="health")
    numa: int = 0
    mode: str = ""
    profiles: tuple[Profile, ...] = field(default=(), name="migProfiles")
    info: dict[str, object] = field(default={}, name="custominfo")


class _NvidiaLinks(Struct):
    uuid: str
    score: dict[str, int] = {}


class _MetaxDevice(Struct):
    id: str = field(name="uuid")
    slots: Amount = field(default=0, name="totalDevCount")
    memory: Amount = field(default=0, name="totalVRam")
    cores: Amount = field(default=0, name="totalCompute")
    numa: int = 0
    healthy: bool = False
    qos: str = field(default="", name="qosPolicy")
    zone: Amount = field(default=0, name="linkZone")


class _DrsDevice(Struct):
    index: Amount
    capacity: Amount


class _DrsCapacity(Struct):
    devices: tuple[_DrsDevice, ...] = ()
    profiles: dict[str, str] = {}


def _common_cards(node: Node, key: str) -> list[Card]:
    """From the JSON or the comma form, which most vendors share."""
    text = node.metadata.annotations[key].lstrip()
    if text.startswith(("[", "{")):
        return [Card(**asdict(each)) for each in decode(node.metadata.annotations, key, list[_Registration])]
    return [_comma_card(entry.split(","), place, key) for place, entry in enumerate(items_in(text, ":"))]


def _comma_card(values: list[str], place: int, key: str) -> Card:
    if len(values) not in (7, 9):
        raise InputError("expected JSON, or id,count,devmem,devcore,type,numa,health[,index,mode]:", field=key)
    fields = {"index": place, "mode": "hami-core"} | dict(zip(_COMMA_FIELDS, values, strict=False))
    try:
        return Card(**asdict(msgspec.convert(fields, _Registration, strict=False)), indexed=len(values) == 9)
    except msgspec.ValidationError as error:
        raise InputError(f"device {place + 1}: {error}", field=key) from None


def _nvidia_cards(node: Node, key: str) -> list[Card]:
    cards, annotations = _common_cards(node, key), node.metadata.annotations
    cordoned = items_in(annotations.get("hami.io/device-cordon", ""))
    links = {each.uuid: each.score for each in decode(annotations, "hami.io/node-nvidia-score", list[_NvidiaLinks])}
    return [replace(card, cordoned=card.id in cordoned, links=links.get(card.id, {})) for card in cards]


def _metax_cards(node: Node, key: str) -> list[Card]:
    cards = []
    for index, device in enumerate(decode(node.metadata.annotations, key, list[_MetaxDevice])):
        fields = asdict(device)
        info = {"qos": fields.pop("qos"), "zone": fields.pop("zone")}
        cards.append(Card(model="Metax-SGPU", index=index, info=info, **fields))
    return cards


def _enflame_cards(node: Node, key: str) -> list[Card]:
    """Each has the node's profiles, smallest first, which are named like 3g.20gb."""
    found = decode(node.metadata.annotations, key, _DrsCapacity)
    names = filter(None, map(_DRS_PROFILE.fullmatch, map(str.lower, found.profiles)))
    sizes = sorted((int(name[1]), int(name[2]) * 1024, name[0]) for name in names)
    profiles = tuple(Profile(name, mib, math.ceil(100 * slices / sizes[-1][0]), slices) for slices, mib, name in sizes)
    memory = max((profile.memory for profile in profiles), default=0)
    return [
        Card(f"{node.name}-enflame-drs-{d.index}", "Enflame", d.capacity, memory, 100, d.index, profiles=profiles)
        for d in found.devices
    ]


_OWN_FORMS = {
    "hami.io/node-nvidia-register": _nvidia_cards,
    "metax-tech.com/node-gpu-devices": _metax_cards,
    "enflame.com/gcu-drs-capacity": _enflame_cards,
}


def registered_cards(node: Node, key: str) -> list[Card]:
    """The cards that the node lists under this annotation, if it has it."""
    return _OWN_FORMS.get(key, _common_cards)(node, key) if node.metadata.annotations.get(key, "").strip() else []


def capacity(node: Node, resource: str) -> int:
    return max(node.status.capacity[resource].value, 0) if resource in node.status.capacity else 0


def like_cards(node: Node, template: Card, number: int) -> list[Card]:
    """The cards that HAMi makes up for a node that states only a capacity, named NODE-TEMPLATE-INDEX."""
    indexes = range(min(number, MAX_CARDS + 1))  # One too many is enough to be refused.
    return [replace(template, id=f"{node.name}-{template.id}-{index}", index=index) for index in indexes]
