"""The checks that vendors pick from. A card is refused by the first that it fails."""

from allocator.model.causes import Closeness
from allocator.sharing.attempt import Attempt, Check
from allocator.sharing.cards import Card, Share, holdings


def _type_excluded(card: Card, _: Share, attempt: Attempt) -> bool:
    model = card.model.upper()
    use, avoid = (attempt.policy.lists.get(key, ()) for key in attempt.ask.vendor.type_filter)
    return any(word.upper() in model for word in avoid) or (bool(use) and all(w.upper() not in model for w in use))


def id_excluded(card: Card, attempt: Attempt) -> bool:
    lists = attempt.policy.lists
    return any(
        (use in lists and card.id not in lists[use]) or card.id in lists.get(avoid, ())
        for use, avoid in attempt.ask.vendor.id_filters
    )


def _over_quota(card: Card, _: Share, attempt: Attempt) -> bool:
    if attempt.quota is None:
        return False
    shares = [attempt.ask.vendor.want(each, attempt) for each in (*attempt.passed, card)]
    held = holdings("", [*attempt.earlier, *shares]).values()
    memory, cores = attempt.quota
    return sum(part.memory for part in held) > memory or sum(part.cores for part in held) > cores


HEALTH = Check("CardNotHealth", lambda card, *_: not card.healthy, "is unhealthy", Closeness.TOO_SMALL)
TYPE = Check(
    "CardTypeMismatch",
    _type_excluded,
    "is a {card.model}, which the pod's type filter leaves out",
    Closeness.NO_SUCH_HARDWARE,
    lambda vendor, policy: policy.lists.keys() & vendor.type_filter,
)
ID = Check(
    "CardUuidMismatch",
    lambda card, _, attempt: id_excluded(card, attempt),
    "is {card.id}, which the pod's id filter leaves out",
    Closeness.NO_SUCH_HARDWARE,
    lambda vendor, policy: any(policy.lists.keys() & keys for keys in vendor.id_filters),
)
SLOTS = Check(
    "CardTimeSlicingExhausted",
    lambda card, _, __: card.used_slots >= card.slots,
    "has {card.used_slots} of {card.slots} slots in use",
)
IDLE = Check("ExclusiveDeviceAllocateConflict", lambda card, *_: card.used_slots, "is in use and is wanted whole")
MUTEX = IDLE._replace(detail="is in use, which the mutex policy forbids", applies=lambda _, policy: policy.mutex)
QUOTA = Check(
    "ResourceQuotaNotFit",
    _over_quota,
    "would add {want.memory:,} MiB and {want.cores} cores, past the namespace's quota ({quota} left)",
    Closeness.BLOCKED,
)
MEMORY = Check(
    "CardInsufficientMemory",
    lambda card, want, _: card.memory - card.used_memory < want.memory,
    "has {free_memory:,} of {card.memory:,} MiB free, not {want.memory:,}",
)
CORES = Check(
    "CardInsufficientCore",
    lambda card, want, _: card.cores - card.used_cores < want.cores,
    "has {free_cores} of {card.cores} cores free, not {want.cores}",
)
EXCLUSIVE = IDLE._replace(refuses=lambda card, want, _: card.used_slots and want.cores == card.cores == 100)
SATURATED = Check(
    "CardComputeUnitsExhausted",
    lambda card, want, _: not want.cores and card.used_cores == card.cores != 0,
    "has all {card.cores} cores in use",
)
SAME_CARD = Check(
    "CardNotFoundCustomFilterRule",
    lambda card, _, attempt: any(share.card != card.id for share in attempt.earlier),
    "is not the one card that the pod's containers must all use",
    Closeness.MISALIGNED,
)

ACCESS = (ID, SLOTS, MUTEX)
ROOM = (MEMORY, CORES, EXCLUSIVE, SATURATED)
