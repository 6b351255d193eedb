"""The checks that vendors pick from. A card is refused by the first that it fails."""

from allocator.model.cards import Card, holdings
from allocator.sharing.fit import Check, Fitting


def _type_excluded(card: Card, fit: Fitting) -> object:
    keys = fit.vendor.type_filters
    return fit.policy.filters and fit.policy.leaves_out(keys, lambda word: word.upper() in card.model.upper())


def _id_excluded(card: Card, fit: Fitting) -> object:
    return fit.policy.filters and fit.policy.leaves_out(fit.vendor.id_filters, lambda word: word == card.id)


def _over_quota(card: Card, fit: Fitting) -> bool:
    if not fit.request.quota:
        return False
    shares = [*fit.earlier, *(fit.vendor.want(passed, fit) for passed in fit.passed), fit.want]
    parts = holdings("", shares).values() if fit.request.init else shares  # Init containers do not add up.
    return fit.request.quota.is_exceeded_by(sum(part.memory for part in parts), sum(part.cores for part in parts))


HEALTH = Check("CardNotHealth", "is unhealthy", lambda card, _: not card.healthy)
TYPE = Check("CardTypeMismatch", "is of type {card.model}, which the pod's filter leaves out", _type_excluded)
ID = Check("CardUuidMismatch", "is {card.id}, which the pod's filter leaves out", _id_excluded)
SLOTS = Check("CardTimeSlicingExhausted", "has all {card.slots} slots in use", lambda c, _: c.used_slots >= c.slots)
IDLE = Check("ExclusiveDeviceAllocateConflict", "is in use and is wanted whole", lambda card, _: card.used_slots)
MUTEX = Check(IDLE.reason, "is in use, which mutex forbids", lambda card, fit: card.used_slots and fit.policy.mutex)
QUOTA = Check("ResourceQuotaNotFit", "would take the pod past the {quota} left in the namespace's quota", _over_quota)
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
