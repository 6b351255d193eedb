"""The checks that vendors pick from. A card is refused by the first that it fails."""

from allocator.sharing.cards import Card, holdings
from allocator.sharing.fit import Check, Fitting


def _type_excluded(card: Card, at: Fitting) -> bool:
    model = card.model.upper()
    use, avoid = ([word.upper() in model for word in at.policy.lists.get(key, ())] for key in at.vendor.type_filter)
    return any(avoid) or not any(use or [True])


def _id_excluded(card: Card, at: Fitting) -> bool:
    get = at.policy.lists.get
    return any(card.id not in get(use, [card.id]) or card.id in get(avoid, ()) for use, avoid in at.vendor.id_filters)


def _over_quota(card: Card, at: Fitting) -> bool:
    held = holdings("", [*at.earlier, *(at.vendor.want(each, at) for each in at.passed), at.want]).values()
    return sum(part.memory for part in held) > at.quota[0] or sum(part.cores for part in held) > at.quota[1]


HEALTH = Check("CardNotHealth", "is unhealthy", lambda card, _: not card.healthy)
TYPE = Check(
    "CardTypeMismatch",
    "is of type {card.model}, which the pod's filter leaves out",
    _type_excluded,
    lambda vendor, policy: policy.lists.keys() & vendor.type_filter,
)
ID = Check(
    "CardUuidMismatch",
    "is {card.id}, which the pod's filter leaves out",
    _id_excluded,
    lambda vendor, policy: any(policy.lists.keys() & keys for keys in vendor.id_filters),
)
SLOTS = Check("CardTimeSlicingExhausted", "has all {card.slots} slots in use", lambda c, _: c.used_slots >= c.slots)
IDLE = Check("ExclusiveDeviceAllocateConflict", "is in use and is wanted whole", lambda card, _: card.used_slots)
MUTEX = IDLE._replace(detail="is in use, which mutex forbids", applies=lambda _, policy: "mutex" in policy.words)
QUOTA = Check(
    "ResourceQuotaNotFit",
    "would take the pod past the {quota} left in the namespace's quota",
    _over_quota,
    lambda _, policy: policy.quota_namespace,
)
MEMORY = Check(
    "CardInsufficientMemory",
    "has {memory:,} of {card.memory:,} MiB free, not {want.memory:,}",
    lambda card, at: card.memory - card.used_memory < at.want.memory,
)
CORES = Check(
    "CardInsufficientCore",
    "has {cores} of {card.cores} cores free, not {want.cores}",
    lambda card, at: card.cores - card.used_cores < at.want.cores,
)
EXCLUSIVE = IDLE._replace(refuses=lambda card, at: card.used_slots and at.want.cores == card.cores == 100)
SATURATED = Check(
    "CardComputeUnitsExhausted",
    "has all {card.cores} cores in use",
    lambda card, at: not at.want.cores and card.used_cores == card.cores != 0,
)
SAME_CARD = Check(
    "CardNotFoundCustomFilterRule",
    "is not the one card that the pod's containers must all use",
    lambda card, at: any(share.card != card.id for share in at.earlier),
)
ACCESS = ID, SLOTS, MUTEX
ROOM = MEMORY, CORES, EXCLUSIVE, SATURATED
