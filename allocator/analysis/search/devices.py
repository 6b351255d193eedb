"""The devices that a search matches, with their holders."""

from collections.abc import Iterable, Iterator, Sequence

from allocator.analysis.device_types import Census, Hardware, SharedHardware
from allocator.analysis.device_types.terms import Terms, card_name, device_ids, terms_from
from allocator.analysis.search.query import Query
from allocator.analysis.search.values import DeviceHit, DeviceHolder
from allocator.dra.inventory import DeviceState, DeviceView, Holding
from allocator.model.cluster import Cluster
from allocator.model.slices import ResourceSlice
from allocator.sharing.inventory import CardHolding, CardView


def on_nodes(cluster: Cluster, nodes: Iterable[str], query: Query, *, with_cpus: bool) -> Iterator[DeviceHit]:
    """Lazily, so that a search which has enough looks at no more nodes."""
    census, shared = Census(cluster), SharedHardware()
    for node in nodes:
        hardware = census.node(node)
        shared.add(hardware.pools)
        pieces = [piece for piece in hardware.local if with_cpus or piece.kind != "cpu"]
        yield from filter(None, (_hit(piece, node, query) for piece in pieces))
    yield from filter(None, (_hit(piece, "", query) for piece in shared.hardware()))


def may_share_a_match(item: ResourceSlice, query: Query) -> bool:
    """Whether a word matches one of the slice's devices that is local to no node."""
    devices = [device for device in item.spec.devices if not (item.spec.node_name or device.node_name)]
    ids = [each for device in devices for each in device_ids(item.spec.driver, device)]
    terms = terms_from((device.name for device in devices), ids)
    return bool(devices) and any(word.is_card or word.matches(terms) for word in query)


def _matches(query: Query, terms: Terms, node: str) -> bool:
    others = [word for word in query if not word.matches(terms)]
    return len(others) < len(query) and all(word.matches_node(node) for word in others)


def _hit(piece: Hardware, node: str, query: Query) -> DeviceHit | None:
    name = card_name(piece)
    if card := piece.card:
        if not _matches(query, terms_from([name], [card.id]), node):
            return None
        holders = [DeviceHolder(holding.pod, "", _share(holding)) for holding in card.holdings]
        return DeviceHit(name, node, piece.type, card.id, _card_state(card), holders)
    views = [
        view
        for view in piece.devices
        if _matches(query, terms_from([name, view.device.name], device_ids(piece.driver, view.device)), node)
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
    used = map(sum, zip(*((held.slots, held.memory, held.cores) for held in card.holdings), strict=True))
    is_full = any(
        0 < total <= amount for total, amount in zip((card.slots, card.memory, card.cores), used, strict=True)
    )
    return "allocated" if is_full else "shared"
