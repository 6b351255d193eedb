"""Node files: storing each once, and working out which ones a node has."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from django.db.models import Prefetch, QuerySet
from msgspec.structs import replace

from allocator.model import nodes
from allocator.model.base import to_json
from allocator.model.errors import InputError
from allocator.model.facts import NodeFile
from dra_web.database import chunks, holds_nul
from dra_web.inventory.labels import parse_selector
from dra_web.inventory.models import Attachment, Cluster, Topology
from dra_web.inventory.uploads import TargetedFile
from dra_web.inventory.writing import MAX_NAME_BYTES


def _target(item: Attachment | TargetedFile) -> str:
    return item.node or repr(parse_selector(item.selector))


def _store(cluster: Cluster, files: Sequence[TargetedFile]) -> list[Topology]:
    drafts = []
    for found in files:
        body = to_json(replace(found.content, node="")).decode()
        if holds_nul(body) or not found.node.isprintable() or len(found.node.encode()) > MAX_NAME_BYTES:
            raise InputError("it holds a name that cannot be stored", file=found.file)
        digest = hashlib.sha256(body.encode()).hexdigest()
        drafts.append(Topology(cluster=cluster, digest=digest, format=found.content.format, file=found.file, body=body))
    Topology.objects.bulk_create(drafts, ignore_conflicts=True)
    stored: dict[str, Topology] = {}
    for digests in chunks({draft.digest for draft in drafts}):
        stored |= {row.digest: row for row in cluster.topologies.filter(digest__in=digests).defer("body")}
    return [stored[draft.digest] for draft in drafts]


def attach(cluster: Cluster, revision: int, files: Sequence[TargetedFile], *, alone: bool) -> None:
    """Files take the place of their target's earlier ones of the same format or, if `alone`, of any format."""
    if not files:
        return
    wanted = {
        (_target(found), topology.pk): Attachment(
            cluster=cluster, since=revision, topology=topology, node=found.node, selector=found.selector
        )
        for found, topology in zip(files, _store(cluster, files), strict=True)
    }
    superseding = {(target, "" if alone else new.topology.format) for (target, _id), new in wanted.items()}
    ended = []
    for old in Attachment.objects.current(cluster).select_related("topology").defer("topology__body"):
        target = _target(old)
        # Of two selectors the later wins, so one that is given again moves to the end.
        if old.node and (target, old.topology_id) in wanted:
            del wanted[target, old.topology_id]
        elif (target, "" if alone else old.topology.format) in superseding:
            ended.append(old.pk)
    detach(revision, ended)
    Attachment.objects.bulk_create(wanted.values())


def detach(revision: int, attachment_ids: Sequence[int]) -> None:
    for ids in chunks(attachment_ids):
        Attachment.objects.filter(id__in=ids, until=None).update(until=revision)


def in_use(cluster: Cluster) -> QuerySet[Topology]:
    current = Attachment.objects.current(cluster)
    return cluster.topologies.filter(id__in=current.values("topology")).prefetch_related(
        Prefetch("attachments", current)
    )


def files_by_node(attachments: Iterable[Attachment], known: Mapping[str, nodes.Node]) -> dict[str, list[NodeFile]]:
    """Each topology is decoded once, so that the engine can tell which nodes are alike."""
    return {name: [each.value for each in found] for name, found in topologies_by_node(attachments, known).items()}


def topologies_by_node(attachments: Iterable[Attachment], known: Mapping[str, nodes.Node]) -> dict[str, list[Topology]]:
    named: dict[str, list[Attachment]] = defaultdict(list)
    for attachment in attachments:
        named[attachment.node].append(attachment)
    topologies = Topology.objects.in_bulk({each.topology_id for group in named.values() for each in group})
    selecting = [(parse_selector(each.selector), each) for each in named.pop("", [])]
    files = {}
    for name in dict.fromkeys([*known, *named]):
        matched = [each for selector, each in selecting if name in known and selector.matches(known[name].labels)]
        if ids := _prevailing([*matched, *named.get(name, ())], topologies):
            files[name] = [topologies[each] for each in ids]
    return files


def _prevailing(attachments: Sequence[Attachment], topologies: Mapping[int, Topology]) -> tuple[int, ...]:
    """For each format, the files of the last target to have any: a name beats a selector, and a later selector too."""
    winners = {topologies[each.topology_id].format: (each.node, each.selector) for each in attachments}
    return tuple(
        each.topology_id
        for each in attachments
        if winners[topologies[each.topology_id].format] == (each.node, each.selector)
    )
