"""Compiling selectors, and classifying 4,096 devices at once against one by one."""

import random

from allocator.cel import compile_selector
from allocator.model.base import from_plain
from allocator.model.gates import FeatureGates
from allocator.model.slices import Device
from tests.benchmarks.measuring import Figure, cpu_seconds
from tests.builders import GPU, device


def selector(number):
    attributes = f"device.attributes['{GPU}']"
    expression = f"device.driver == '{GPU}' && {attributes}.numa == {number} && {attributes}.model in ['a', 'b']"
    return compile_selector(expression, FeatureGates())


def run(seed):
    rng = random.Random(seed)
    plain = [device(f"d{index}", index=index, numa=rng.randrange(8), model=rng.choice("abc")) for index in range(4096)]
    devices = from_plain(plain, list[Device])
    yield Figure(
        "load the checker, compile ten selectors", cpu_seconds(lambda: list(map(selector, range(10)))) * 1e3, "ms"
    )
    yield Figure("each further selector", cpu_seconds(lambda: list(map(selector, range(10, 110)))) * 10, "ms")
    at_once = min(cpu_seconds(lambda each=each: each.classify(GPU, devices)) for each in map(selector, range(5)))
    one_by_one = cpu_seconds(lambda: [selector(5).matches(GPU, each) for each in devices])
    yield Figure("classify 4,096 devices", at_once * 1e3, "ms")
    yield Figure("one by one / at once", one_by_one / at_once, "x", at_least=10)
