"""A what-if's edits to groups. They are kept on the members, since not every API has an object for the group."""

from dataclasses import replace

import msgspec

from allocator.model.base import from_json, to_json
from allocator.model.errors import InputError
from allocator.model.fixes import GroupEdit
from allocator.model.groups import Group
from allocator.model.levels import ANYWHERE, Level
from allocator.model.pods import Pod

_ANNOTATION = "dra-web/group-edits"


def carrying(pod: Pod, edit: GroupEdit) -> Pod:
    annotations = pod.metadata.annotations | {_ANNOTATION: to_json([*_edits_on(pod), edit]).decode()}
    return msgspec.structs.replace(pod, metadata=msgspec.structs.replace(pod.metadata, annotations=annotations))


def as_edited(group: Group) -> Group:
    carriers = [pod for pod in group.members if _ANNOTATION in pod.metadata.annotations]
    if not carriers:
        return group
    group = replace(group, children=tuple(map(as_edited, group.children)))
    for edit in (edit for pod in carriers for edit in _edits_on(pod) if edit.name == group.key):
        if edit.minimum is not None:
            group = replace(group, min_pods=edit.minimum)
        if edit.level is not None:
            group = replace(group, levels=(Level(edit.level) if edit.level else ANYWHERE,))
    return group


def _edits_on(pod: Pod) -> list[GroupEdit]:
    try:
        return from_json(pod.metadata.annotations.get(_ANNOTATION, "[]"), list[GroupEdit])
    except msgspec.DecodeError as error:
        raise InputError(str(error), subject=f"Pod {pod.key}", field=_ANNOTATION) from None
