"""The default run, cause and fixes included, on generated and hard claims that do not fit."""

from functools import partial
from random import Random

from tests.allocator.dra import families
from tests.allocator.dra.test_schedulers_answers import SPECIFIC_CAUSES, refused_cases, result_of
from tests.benchmarks.measuring import Figure, cpu_seconds


def hard_cases(random):
    for _ in range(20):
        for family, size in families.any_size(random).items():
            if (case := family(random, *size)).fits is not True:
                yield case.cluster, case.claims


def measure(name, cases):
    results = []

    def run_one(case):
        results.append(result_of(*case))

    worst = max(cpu_seconds(partial(run_one, case)) for case in cases)
    codes = [result.cause.code for result in results if result.cause]
    vague = sum(code not in SPECIFIC_CAUSES for code in codes)
    yield Figure(f"{name}: of {len(codes)} refused, without a specific cause", vague, at_most=0)
    yield Figure(f"{name}: worst", worst, "s", at_most=1)


def run(seed):
    yield from measure("generated", refused_cases())
    yield from measure("hard", hard_cases(Random(seed)))
