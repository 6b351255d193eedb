"""The fields in which two versions of an object differ."""

from collections.abc import Iterator

from allocator.model.base import Value, to_json

_MAX_VALUE_LENGTH = 200


class FieldChange(Value, frozen=True, omit_defaults=False):
    """A value is JSON, cut short if it is long, or null where the field is absent."""

    path: str
    before: str | None
    after: str | None


def differences(before: object, after: object, path: str = "") -> Iterator[FieldChange]:
    """Takes parsed JSON. An entry of a list that came or went is one change, not one for each of its fields."""
    if before == after:
        return
    old, new = _children(before), _children(after)
    if old is None or new is None or not (old or new):
        yield FieldChange(path, _shown(before), _shown(after))
    elif old == new:
        old_order, new_order = ([step.strip("[]") for step in children] for children in (old, new))
        yield FieldChange(f"{path} (order)", _shown(old_order), _shown(new_order))
    else:
        for step in old | new:
            child_path = path + step if path else step.removeprefix(".")
            if step.startswith("[") and not (step in old and step in new):
                yield FieldChange(child_path, _shown(old.get(step)), _shown(new.get(step)))
            else:
                yield from differences(old.get(step), new.get(step), child_path)


def _children(value: object) -> dict[str, object] | None:
    """The fields or entries by their step in a path, or None for a value that is compared whole.

    Entries that have names go by those, so that one more does not shift the rest.
    """
    if value is None:
        return {}
    if isinstance(value, dict):
        return {f".{key}": child for key, child in value.items()}
    if not (isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value)):
        return None
    names = [entry.get("name") or entry.get("type") for entry in value]
    is_named = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return {f"[{name if is_named else index}]": value[index] for index, name in enumerate(names)}


def _shown(value: object) -> str | None:
    if value is None:
        return None
    text = to_json(value).decode()
    return text if len(text) <= _MAX_VALUE_LENGTH else f"{text[:_MAX_VALUE_LENGTH]}…"
