"""The devices that a search matches, with their holders."""

from collections.abc import Iterable, Iterator, Sequence

from allocator.analysis.device_types import Census, Hardware, SharedHardware
from allocator.analysis.device_types.terms import card_name, device_ids, terms_from
from allocator.analysis.search.plugins import PluginSearch
from allocator.analysis.search.query import Query, matches_device
from allocator.analysis.search.values import DeviceHit, DeviceHolder
from allocator.dra.inventory import DeviceState, DeviceView, Holding
from allocator.model.cards import CardHolding, CardView
from allocator.model.cluster import Cluster
from allocator.model.slices import ResourceSlice


def find_devices(cluster: Cluster, nodes: Iterable[str], query: Query, *, with_cpus: bool) -> Iterator[DeviceHit]:
    """Lazily, so that a search which has enough looks at no more nodes."""
    census, shared, plugins = Census(cluster), SharedHardware(), PluginSearch(cluster, query)
    for node in nodes:
        hardware = census.node(node)
        shared.add(hardware.pools)
        yield from _hits((piece for piece in hardware.local if with_cpus or piece.kind != "cpu"), node, query)
        yield from plugins.hits(node, [piece for piece in hardware.local if piece.resources])
    yield from _hits(shared.hardware(), "", query)


def may_share_a_match(item: ResourceSlice, query: Query) -> bool:
    """Whether a word matches one of the slice's devices that is local to no node."""
    devices = [device for device in item.spec.devices if not (item.spec.node_name or device.node_name)]
    ids = [each for device in devices for each in device_ids(item.spec.driver, device)]
    terms = terms_from((device.name for device in devices), ids)
    return bool(devices) and any(word.is_card or word.matches(terms) for word in query)


def _hits(hardware: Iterable[Hardware], node: str, query: Query) -> Iterator[DeviceHit]:
    for piece in hardware:
        hit = _hami_hit(piece, piece.card, node, query) if piece.card else _dra_hit(piece, node, query)
        if hit:
            yield hit


def _hami_hit(piece: Hardware, card: CardView, node: str, query: Query) -> DeviceHit | None:
    name = card_name(piece)
    if not matches_device(query, terms_from([name], [card.id]), node):
        return None
    holders = [DeviceHolder(holding.pod, "", _share(holding)) for holding in card.holdings]
    return DeviceHit(name, node, piece.type, card.id, _card_state(card), holders)


def _dra_hit(piece: Hardware, node: str, query: Query) -> DeviceHit | None:
    name = card_name(piece)
    views = [
        view
        for view in piece.devices
        if matches_device(query, terms_from([name, view.device.name], device_ids(piece.driver, view.device)), node)
    ]
    if not views:
        return None
    ids = device_ids(piece.driver, views[0].device)
    if len(views) == 1:
        name = views[0].device.name
    else:
        ids.reverse()  # The parent's first.
    holders = [holder for view in views for held in view.holdings for holder in _holders(view, held, name)]
    return DeviceHit(name, node, piece.type, next(iter(ids), ""), _state(views), holders)


def _holders(view: DeviceView, holding: Holding, shown_name: str) -> list[DeviceHolder]:
    parts = [view.device.name] if view.device.name != shown_name else []
    parts += [f"{amount} {name.rpartition('/')[2]}" for name, amount in holding.consumed.items()]
    parts += ["admin access"] if holding.admin_access else []
    return [DeviceHolder(pod, holding.claim, ", ".join(parts)) for pod in holding.pods or [""]]


def _state(views: Sequence[DeviceView]) -> DeviceState:
    states = {view.state for view in views}
    if "shared" in states or {"allocated", "free"} <= states:
        return "shared"
    return "allocated" if "allocated" in states else "free" if "free" in states else views[0].state


def _share(holding: CardHolding) -> str:
    amounts = [f"{holding.memory:,} MiB"] if holding.memory else []
    amounts += [f"{holding.cores} cores"] if holding.cores else []
    return ", ".join([instance.profile for instance in holding.instances if instance.profile] or amounts)


def _card_state(card: CardView) -> DeviceState:
    if card.cordoned or not card.healthy:
        return "unavailable"
    if not card.holdings:
        return "free"
    meters = [
        (card.slots, sum(holding.slots for holding in card.holdings)),
        (card.memory, sum(holding.memory for holding in card.holdings)),
        (card.cores, sum(holding.cores for holding in card.holdings)),
    ]
    return "allocated" if any(0 < total <= used for total, used in meters) else "shared"
