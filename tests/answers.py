"""Short ways to look at results in tests, and the recorded answers of the real programs."""

import gzip
import json


def codes(result):
    return [notice.code for notice in result.warnings]


def devices_of(result):
    return [each.device for allocation in result.claims.values() for each in allocation.devices.results]


def recorded_cases(path):
    cases = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    assert cases, f"{path.name} is empty, so a test of it could not fail"
    return cases
