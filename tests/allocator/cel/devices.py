"""A device to try selectors on. In an expression, `gpu.` stands for its attributes and `room.` for its capacities."""

import re

from allocator.cel import CompileError, EvaluationError, compile_selector
from allocator.model.base import from_plain
from allocator.model.gates import FeatureGates
from allocator.model.slices import Device
from tests.builders import GPU, device

NO_LISTS = FeatureGates(list_attributes=False)


def card(fields=None, **attributes):
    plain = device("card", fields, **{name: value for name, value in attributes.items() if not isinstance(value, dict)})
    plain["attributes"] |= {name: value for name, value in attributes.items() if isinstance(value, dict)}
    return from_plain(plain, Device)


CARD = card(
    {"capacity": {"memory": {"value": "80Gi"}, "watts": {"value": "700500m"}}},
    model="H100 SXM",
    slot=5,
    ecc=True,
    firmware={"version": "96.0.74-rc.2+b7"},
    **{"pci.example.com/root": "pci0000:17"},
)


def selector(expression, gates=None):
    expression = re.sub(r"\bgpu\.(?!example)", f'device.attributes["{GPU}"].', expression)
    return compile_selector(expression.replace("room.", f'device.capacity["{GPU}"].'), gates or FeatureGates())


def outcome(expression, target=CARD, gates=None):
    try:
        return selector(expression, gates).matches(GPU, target)
    except (CompileError, EvaluationError) as error:
        return type(error)
