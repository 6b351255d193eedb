"""Names in the order that people expect."""

import re


def natural_order(name: str) -> list[tuple[str, int]]:
    """A sort key under which rack-2 comes before rack-10."""
    return [(text, int(digits or -1)) for text, digits in re.findall("([^0-9]*)([0-9]{0,18})", name)]
