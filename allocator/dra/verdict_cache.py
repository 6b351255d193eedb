"""Verdicts by all that they depend on, so that like nodes in a like state are searched once between them."""

from collections.abc import Hashable
from typing import NamedTuple

from allocator.dra.diagnosis import verdict
from allocator.dra.offers import Setting
from allocator.dra.pools import Pools
from allocator.dra.question import Question
from allocator.dra.search.solver import Solution
from allocator.model.causes import Cause
from allocator.model.claims import MAX_ALTERNATIVES

_MOST_VERDICTS = 100_000
_MOST_SETTINGS = 20_000
_MOST_SETTINGS_OF_A_NODE = 256


class Fit(NamedTuple):
    solution: Solution
    score: int  # That of the DynamicResources plugin, before it is normalised.


class VerdictCache:
    """It holds nothing that is particular to one run or cluster, so runs share it."""

    def __init__(self) -> None:
        self._settings: dict[Hashable, Setting] = {}
        self._verdicts: dict[Hashable, Fit | Cause] = {}

    def verdict(self, question: Question, pools: Pools) -> Fit | Cause:
        key = self._key(question)
        if key is None:
            return _scored_verdict(question, pools)
        if (found := self._verdicts.get(key)) is None:
            if len(self._verdicts) >= _MOST_VERDICTS:
                self._verdicts.clear()
            found = self._verdicts[key] = _scored_verdict(question, pools)
        return found

    def _key(self, question: Question) -> Hashable | None:
        """None if the verdict is not to be kept."""
        known, asked = question.shelf.settings, (question.names, question.claims, question.steps)
        try:
            setting = known[asked]
        except KeyError:
            if len(known) >= _MOST_SETTINGS_OF_A_NODE:
                known.clear()
            setting = known[asked] = self._setting(question)
        if setting is None or not setting.devices:
            return setting
        state = question.shelf.occupancy.state_of(setting.devices)
        return None if state is None else (setting, state)

    def _setting(self, question: Question) -> Setting | None:
        """None where a cause could name a pool or a device, or depend on the pools of other nodes."""
        layout, shelf = question.layout, question.shelf
        if layout.unusable_pools:
            return None
        signature: list[Hashable] = [question.names, question.claims, question.steps]
        devices = 0
        for claim in question.claims:
            for wish in claim.wishes:
                selection = shelf.selection(wish.criteria)
                if selection.failing or wish.wants_all:
                    return None
                devices |= selection.matching
                signature.append(selection if selection.matching else bool(layout.select(wish.class_expressions)[0]))
        if devices:
            signature += [layout.values(each.attribute) for claim in question.claims for each in claim.constraints]
        if devices & layout.drawing:
            signature.append(layout.counters)
        if devices & layout.shareable:
            groups = layout.capacity_groups(devices & layout.shareable)
            signature += [(members, *capacity.items()) for members, capacity in groups]
        if len(self._settings) >= _MOST_SETTINGS:
            self._settings.clear()
        key = tuple(signature)
        return self._settings.get(key) or self._settings.setdefault(key, Setting(devices))


def _scored_verdict(question: Question, pools: Pools) -> Fit | Cause:
    """Each request with alternatives scores more the earlier the one that it gets."""
    answer = verdict(question, pools)
    if isinstance(answer, Cause):
        return answer
    requests = question.requests
    places = {slot: option for slot, option, _ in answer.picks if requests[slot].offers[0].wish.is_alternative}
    return Fit(answer, sum(MAX_ALTERNATIVES - place for place in places.values()))
