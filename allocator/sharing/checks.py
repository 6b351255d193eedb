"""The checks that vendors pick from. A card is refused by the first that it fails."""

from operator import attrgetter

from allocator.model.cards import Card, holdings
from allocator.sharing.fit import Check, Fitting


def _type_excluded(card: Card, fit: Fitting) -> bool:
    return fit.policy.leaves_out(fit.vendor.type_filters, lambda word: word.upper() in card.model.upper())


def _id_excluded(card: Card, fit: Fitting) -> bool:
    return fit.policy.leaves_out(fit.vendor.id_filters, lambda word: word == card.id)


def _over_quota(card: Card, fit: Fitting) -> bool:
    assert fit.request.quota
    if not (fit.earlier or fit.passed):
        return fit.request.quota.is_exceeded_by(fit.want.memory, fit.want.cores)
    shares = [*fit.earlier, *[fit.vendor.want(passed, fit) for passed in fit.passed], fit.want]
    parts = holdings("", shares).values() if fit.request.init else shares  # Init containers do not add up.
    return fit.request.quota.is_exceeded_by(sum([part.memory for part in parts]), sum([part.cores for part in parts]))


_FILTERS, _MUTEX, _QUOTA = map(attrgetter, ("policy.filters", "policy.mutex", "quota"))
HEALTH = Check("CardNotHealth", "is unhealthy", lambda card, _: not card.healthy)
TYPE = Check("CardTypeMismatch", "is of type {card.model}, which the pod's filter leaves out", _type_excluded, _FILTERS)
ID = Check("CardUuidMismatch", "is {card.id}, which the pod's filter leaves out", _id_excluded, _FILTERS)
SLOTS = Check("CardTimeSlicingExhausted", "has all {card.slots} slots in use", lambda c, _: c.used_slots >= c.slots)
IDLE = Check("ExclusiveDeviceAllocateConflict", "is in use and is wanted whole", lambda card, _: card.used_slots)
MUTEX = Check(IDLE.reason, "is in use, which mutex forbids", IDLE.refuses, _MUTEX)
QUOTA = Check(
    "ResourceQuotaNotFit", "would take the pod past the {quota} left in the namespace's quota", _over_quota, _QUOTA
)
MEMORY = Check(
    "CardInsufficientMemory",
    "has {card.free_memory:,} of {card.memory:,} MiB free, not {want.memory:,}",
    lambda card, fit: card.used_memory + fit.want.memory > card.memory,
)
CORES = Check(
    "CardInsufficientCore",
    "has {card.free_cores} of {card.cores} cores free, not {want.cores}",
    lambda card, fit: card.used_cores + fit.want.cores > card.cores,
)
EXCLUSIVE = Check(IDLE.reason, IDLE.detail, lambda card, fit: card.used_slots and fit.want.cores == card.cores == 100)
SATURATED = Check(
    "CardComputeUnitsExhausted",
    "has all {card.cores} cores in use",
    lambda card, fit: not fit.want.cores and card.used_cores == card.cores != 0,
)
SAME_CARD = Check(
    "CardNotFoundCustomFilterRule",
    "is not the one card that the pod's containers must all use",
    lambda card, fit: any(share.card != card.id for share in fit.earlier),
)
ACCESS = ID, SLOTS, MUTEX
ROOM = MEMORY, CORES, EXCLUSIVE, SATURATED
