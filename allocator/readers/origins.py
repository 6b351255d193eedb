"""Which file an object came from, for a fault that shows only once the files have been put together."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from allocator.model.errors import InputError
from allocator.model.meta import KubernetesObject


@contextmanager
def naming_the_file(objects: Sequence[KubernetesObject], object_counts: Iterable[tuple[str, int]]) -> Iterator[None]:
    """Gives an InputError the file of its `culprit`. `object_counts` says how many of the objects each file held."""
    try:
        yield
    except InputError as error:
        rest = iter(objects)
        for file, count in object_counts:
            if error.culprit in {(item.KIND, item.key) for item in islice(rest, count)}:
                error.file = file  # Of several copies, the last is the one that counts.
        raise
