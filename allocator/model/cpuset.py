"""The kernel's list notation for CPU sets, such as `0-3,8`."""

import re

from allocator.model.errors import InputError

MAX_CPU_ID = 8191  # The most CPUs that a Linux kernel can be built for.
_RANGE = re.compile(r"\s*([0-9]{1,9})(?:\s*-\s*([0-9]{1,9}))?\s*")


def parse_cpuset(text: str) -> int:
    cpus = 0
    for part in text.split(",") if text.strip() else ():
        bounds = _RANGE.fullmatch(part)
        if bounds is None:
            raise InputError(f"{part.strip()[:40]!r} is not a CPU id or a range such as 0-3")
        first, last = int(bounds[1]), int(bounds[2] or bounds[1])
        if first > last:
            raise InputError(f"the CPU range {first}-{last} runs backwards")
        if last > MAX_CPU_ID:
            raise InputError(f"CPU id {last} is above the limit of {MAX_CPU_ID}")
        cpus |= (2 << last) - (1 << first)
    return cpus


def format_cpuset(cpus: int) -> str:
    runs = (run.span() for run in re.finditer("1+", f"{cpus:b}"[::-1]))
    return ",".join(str(start) if end - start == 1 else f"{start}-{end - 1}" for start, end in runs)
