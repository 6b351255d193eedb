"""The checks that vendors pick from. A card is refused by the first that it fails."""

from allocator.model.cards import Card, holdings
from allocator.sharing.fit import Check, Fitting


def _type_excluded(card: Card, fit: Fitting) -> bool:
    use, avoid = (fit.policy.lists.get(key, ()) for key in fit.vendor.type_filter)
    matching = {word for word in (*use, *avoid) if word.upper() in card.model.upper()}
    return bool(matching.intersection(avoid) or (use and not matching))


def _id_excluded(card: Card, fit: Fitting) -> bool:
    get = fit.policy.lists.get
    return any(card.id not in get(use, [card.id]) or card.id in get(avoid, ()) for use, avoid in fit.vendor.id_filters)


def _over_quota(card: Card, fit: Fitting) -> bool:
    shares = [*fit.earlier, *(fit.vendor.want(passed, fit) for passed in fit.passed), fit.want]
    parts = holdings("", shares).values() if fit.request.init else shares  # Init containers do not add up.
    return fit.quota.is_exceeded_by(sum(part.memory for part in parts), sum(part.cores for part in parts))


HEALTH = Check("CardNotHealth", "is unhealthy", lambda card, _: not card.healthy)
TYPE = Check(
    "CardTypeMismatch",
    "is of type {card.model}, which the pod's filter leaves out",
    _type_excluded,
    applies=lambda vendor, policy: policy.lists.keys() & vendor.type_filter,
)
ID = Check(
    "CardUuidMismatch",
    "is {card.id}, which the pod's filter leaves out",
    _id_excluded,
    applies=lambda vendor, policy: any(policy.lists.keys() & keys for keys in vendor.id_filters),
)
SLOTS = Check("CardTimeSlicingExhausted", "has all {card.slots} slots in use", lambda c, _: c.used_slots >= c.slots)
IDLE = Check("ExclusiveDeviceAllocateConflict", "is in use and is wanted whole", lambda card, _: card.used_slots)
MUTEX = IDLE._replace(detail="is in use, which mutex forbids", applies=lambda _, policy: "mutex" in policy.words)
QUOTA = Check(
    "ResourceQuotaNotFit",
    "would take the pod past the {quota} left in the namespace's quota",
    _over_quota,
    applies=lambda _, policy: policy.quota_namespace,
)
MEMORY = Check(
    "CardInsufficientMemory",
    "has {memory:,} of {card.memory:,} MiB free, not {want.memory:,}",
    lambda card, fit: card.memory - card.used_memory < fit.want.memory,
)
CORES = Check(
    "CardInsufficientCore",
    "has {cores} of {card.cores} cores free, not {want.cores}",
    lambda card, fit: card.cores - card.used_cores < fit.want.cores,
)
EXCLUSIVE = IDLE._replace(refuses=lambda card, fit: card.used_slots and fit.want.cores == card.cores == 100)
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
