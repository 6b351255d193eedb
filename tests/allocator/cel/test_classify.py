import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from allocator.cel import EvaluationError
from allocator.cel.program import Program
from allocator.model.bitset import from_members
from tests.allocator.cel.devices import NO_LISTS, card, outcome, selector
from tests.builders import GPU

EXPRESSIONS = [
    "true",
    "device.driver == 'other' && gpu.slot == 1",
    "1 / (size(device.driver) * 0) == 1",
    "gpu.slot == 1",
    "gpu.slot > 0 && gpu.model == 'a'",
    "device.allowMultipleAllocations || has(gpu.model)",
    "room.memory.isInteger()",
    "'model' in device.attributes['gpu.example.com']",
    "'gpu.example.com' in device.capacity",
    "device.attributes[device.driver].slot == 1",
    "device.attributes['gpu.example.com'].size() == 2",
    "device.attributes[?'gpu.example.com'].orValue({}).?slot.hasValue()",
    "cel.bind(g, device.attributes['gpu.example.com'], g.?slot.orValue(0) == 1 || g.model == 'b')",
    "cel.bind(g, device.attributes['gpu.example.com'], g.exists(name, name == 'model'))",
    "cel.bind(g, device.attributes['gpu.example.com'], [{'slot': 1}].all(g, g.slot == 1) && g.model == 'a')",
    "cel.bind(d, device, d.allowMultipleAllocations && d.attributes['gpu.example.com'].slot == 1)",
    "gpu.model != 'a'",
    "gpu.model in ['b', 'z'] || gpu.slot == '1'",
    "gpu.model == 'a' || gpu.model > 'b'",
    "gpu.model == 'a' || gpu.model == gpu.slot",
    "gpu.model == 'a' || [gpu.model] == ['c']",
    "cel.bind(m, gpu.model, m == 'a' || m.startsWith('c'))",
    "cel.bind(g, device.attributes['gpu.example.com'], g.model == 'a' || g.?model.orValue('') == 'c')",
    "cel.bind(g, device.attributes['gpu.example.com'], g.model == 'a' || g.?model.value() == 'c')",
    "[device].all(d, d.allowMultipleAllocations)",
]


def random_cards(seed, count):
    pick = random.Random(seed).choice
    for _ in range(count):
        attributes = {
            pick(["slot", f"{GPU}/slot", "other/slot"]): pick([0, 1, True, "1", {"ints": [1]}]),
            pick(["model", "make"]): pick("abcd"),
        }
        capacity = pick([{}, {"memory": {"value": "1Gi"}}, {f"{GPU}/memory": {"value": "1m"}}])
        yield card({"capacity": capacity, "allowMultipleAllocations": pick([True, False])}, **attributes)


def one_by_one(expression, cards, gates=None):
    """Mentioning all of `device` turns off the search for what the expression reads."""
    outcomes = [outcome(f"[device].size() == 1 && ({expression})", each, gates) for each in cards]
    return tuple(from_members(at for at, got in enumerate(outcomes) if got is kind) for kind in (True, EvaluationError))


@pytest.mark.parametrize("gates", [None, NO_LISTS])
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_classifying_agrees_with_evaluating_each_whole_device(expression, gates):
    for seed, count in enumerate([0, 1, 60, 60]):
        cards = list(random_cards(seed, count))
        assert selector(expression, gates).classify(GPU, cards) == one_by_one(expression, cards, gates)


def test_devices_that_agree_on_what_is_read_are_evaluated_once(monkeypatch):
    seen, evaluate = [], Program.evaluate
    monkeypatch.setattr(Program, "evaluate", lambda *arguments: seen.append(1) or evaluate(*arguments))
    cards = [card(numa=index % 2, serial=index) for index in range(100)]
    chosen = selector("cel.bind(g, device.attributes['gpu.example.com'], g.numa == 0)")
    assert chosen.classify(GPU, cards) == chosen.classify(GPU, cards) == (int("01" * 50, 2), 0)
    assert len(seen) == 2


def test_pinning_one_serial_number_takes_two_evaluations(monkeypatch):
    seen, evaluate = [], Program.evaluate
    monkeypatch.setattr(Program, "evaluate", lambda *arguments: seen.append(1) or evaluate(*arguments))
    cards = [card(serial=f"S{index}") for index in range(100)]
    assert selector("gpu.serial == 'S7'").classify(GPU, cards) == (1 << 7, 0)
    assert len(seen) == 2


def test_another_drivers_devices_are_not_looked_at():
    assert selector(f"device.driver == '{GPU}' && gpu.slot == 1").classify("other", [None] * 3) == (0, 0)


def test_threads_share_the_compiler_and_its_selectors():
    cards = list(random_cards(9, 40))
    expressions = [f"{EXPRESSIONS[index % len(EXPRESSIONS)]} || {index % 50} < 0" for index in range(200)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda expression: selector(expression).classify(GPU, cards), expressions))
    assert answers == [one_by_one(expression, cards) for expression in expressions]
