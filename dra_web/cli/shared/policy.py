"""Reading a scale-up policy from --policy and the autoscaler's flags."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from allocator.analysis.scaling import Policy, read_policy, screened_policy
from allocator.analysis.scaling.reading import MAX_POLICY_BYTES
from allocator.model.errors import InputError
from allocator.readers import contents


def load_policy(path: str, flags: Mapping[str, Sequence[str]]) -> Policy:
    """`flags` has the values given for each of the autoscaler's flags, such as cores-total."""
    files = list(contents([path], MAX_POLICY_BYTES))
    if len(files) > 1:
        raise InputError("expected one file, not a folder of them", file=path)
    [(name, data)] = files
    spelled = [f"--{flag}={shlex.quote(value)}" for flag, values in flags.items() for value in values]
    return screened_policy(replace(read_policy(data, name), flags=tuple(spelled)))


@contextmanager
def naming_the_policy(path: str) -> Iterator[None]:
    """Adds the file to an error about a node group or a limit, which only planning can find."""
    try:
        yield
    except InputError as error:
        if error.field.startswith(("nodeGroups[", "limits[")):
            error.file = path
        raise
