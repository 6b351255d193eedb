"""Enflame: whole cards, and cards cut into profiles (DRS)."""

from msgspec.structs import replace

from allocator.model.cards import MAX_AMOUNT, Card, Profile, Share
from allocator.readers.hami.formats import Amounts
from allocator.sharing.checks import ACCESS, CORES, HEALTH, IDLE, MEMORY
from allocator.sharing.fit import Demand, Fitting
from allocator.sharing.vendor import Vendor, names

_BY_SIZE = -1  # HAMi marks a request for memory or cores with this percentage, which then shows in the scores.


class Gcu(Vendor):
    name = "GCU"
    resources = names("enflame.com", count="gcu")
    allocated = "hami.io/enflame-gcu-devices-allocated"
    template = Card("GCU", name, slots=1, memory=100, cores=100)
    default_cores = 100
    checks = HEALTH, IDLE


def _profile(card: Card, demand: Demand) -> Profile | None:
    if demand.percent != _BY_SIZE:
        return next((profile for profile in card.profiles if profile.slices == demand.memory), None)
    is_in_gb = card.profiles and demand.memory * 1024 <= 2 * card.profiles[-1].memory
    memory = demand.memory * 1024 if is_in_gb else demand.memory
    return next((each for each in card.profiles if each.memory >= memory and each.cores >= demand.cores), None)


class Drs(Vendor):
    name = "Enflame"
    resources = names("enflame.com", count="drs-gcu", memory="gcu-memory", cores="gcu-core")
    register = "enflame.com/gcu-drs-capacity"
    allocated = "hami.io/enflame-vgpu-devices-allocated"
    admitted = {"count": range(1, MAX_AMOUNT + 1), "memory": range(1, MAX_AMOUNT + 1), "cores": range(1, 101)}
    checks = HEALTH, *ACCESS, MEMORY, CORES

    def demand(self, amounts: Amounts) -> Demand:
        by_size = Demand(1, amounts.get("memory", 0), amounts.get("cores", 0), _BY_SIZE)
        return Demand(1, memory=amounts["count"]) if amounts.get("count") else by_size  # HAMi scores slices as MiB.

    def choose(self, fit: Fitting) -> list[Card]:
        if not (profile := _profile(fit.cards[0], fit.demand)):
            offered = ", ".join(each.name for each in fit.cards[0].profiles)
            return fit.fail("ModeNotFit", f"no profile matches, of [{offered}]")
        fit.demand = Demand(1, profile.memory, profile.cores)
        return fit.walk(1)

    def take(self, card: Card, fit: Fitting) -> Share:
        profile = _profile(card, fit.request.demand)
        return replace(self.want(card, fit), slots=profile.slices if profile else 1)


VENDORS = [Gcu(), Drs()]
