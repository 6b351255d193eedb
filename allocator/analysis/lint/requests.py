"""Classes, and the claims yet to be allocated, held against the devices that are published."""

from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from allocator.analysis.lint.faults import Fault
from allocator.analysis.selectors import Catalogue, examine, expressions_of
from allocator.cel import CompileError, compile_selector
from allocator.dra.capacity import consumption
from allocator.dra.misses import nearest_name
from allocator.dra.wishes import ClaimWishes, Wish, WishBook
from allocator.model.causes import Cause
from allocator.model.claims import MAX_RESULTS, ClaimSpec, DeviceClass, ResourceClaim
from allocator.model.cluster import Cluster
from allocator.model.findings import Severity
from allocator.model.gates import FeatureGates
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.names import near_miss
from allocator.model.wording import counted, listed


def faults(cluster: Cluster, gates: FeatureGates) -> Iterator[Fault]:
    catalogue = Catalogue(cluster.slices.values(), gates)
    yield from _mixed_types(cluster, catalogue)
    for device_class in cluster.classes.values():
        yield from _selector_faults(device_class, "", expressions_of(device_class.spec.selectors), (), catalogue)
    owners: list[tuple[KubernetesObject, ClaimSpec]] = [(each, each.spec.spec) for each in cluster.templates.values()]
    owners += [(claim, claim.spec) for claim in cluster.claims.values() if claim.status.allocation is None]
    known: dict[int, list[Fault]] = {}  # Readers share equal specs.
    for owner, spec in owners:
        if id(spec) not in known:
            known[id(spec)] = list(_claim_faults(owner, spec, cluster, catalogue))
        yield from (fault._replace(subject=owner) for fault in known[id(spec)])
    yield from _missing_claims(cluster)


def _mixed_types(cluster: Cluster, catalogue: Catalogue) -> Iterator[Fault]:
    types: dict[str, dict[str, str]] = {}
    for published in chain.from_iterable(catalogue.published.values()):
        types.setdefault(published.name, {}).update(published.types)
    for name, by_type in types.items():
        if len(by_type) > 1:
            kinds = listed([f"{kind} in {item}" for kind, item in by_type.items()])
            message = f"Attribute {name} is of several types, whose values are never equal: {kinds}."
            *_, last_slice = by_type.values()
            yield Fault("warning", "attribute_type_varies", cluster.slices[last_slice], message, name)


def _selector_faults(
    owner: KubernetesObject, request: str, own: tuple[str, ...], passed: tuple[str, ...] | None, catalogue: Catalogue
) -> Iterator[Fault]:
    """Tries `own` on the devices that the selectors `passed` let through. If those are None, it only compiles them."""
    whose = f"A selector of request {request}" if request else "A selector"
    for expression in own:
        try:
            compile_selector(expression, catalogue.gates)
        except CompileError as error:
            yield Fault("error", "selector_invalid", owner, f"{whose} does not compile: {error}.", expression)
            return
    if passed is None:
        return
    for expression in own:
        before = catalogue.select(passed)
        if not before.matching:
            return
        passed = (*passed, expression)
        after = catalogue.select(passed)
        if after.failing == before.failing and after.matching:
            continue
        trial = examine(catalogue, expression, passed[:-1])
        if trial.failures:
            first = trial.failures[0]
            where = f"{counted(trial.failing, 'device')}, such as {first.device} in {first.slice}"
            message = f"{whose} fails on {where}: {first.error}. {trial.advice}".strip()
            yield Fault("error", "selector_fails", owner, message, expression)
            return
        message = f"{whose} matches no device. {trial.advice}".strip()
        yield Fault("warning" if request else "info", "selector_matches_nothing", owner, message, expression)


def _claim_faults(owner: KubernetesObject, spec: ClaimSpec, cluster: Cluster, catalogue: Catalogue) -> Iterator[Fault]:
    names = {each.device_class_name for request in spec.devices.requests for each in request.alternatives.values()}
    # A class that is missing stands for every device, so that the rest of the claim is still looked at.
    classes = {name: cluster.classes.get(name) or DeviceClass(metadata=Metadata(name)) for name in names}
    for name in sorted(names - cluster.classes.keys()):
        yield _missing_class(owner, name, cluster)
    claim = WishBook(classes, catalogue.gates).read(spec)
    if isinstance(claim, Cause):
        message = replace(claim, claim=owner.name).sentence("")
        yield Fault("error", claim.code, owner, message, replace(claim, claim=""))
        return
    least = sum(min(1 if wish.wants_all else wish.spec.count for wish in wishes) for wishes in claim.requests)
    if least > MAX_RESULTS:
        message = f"It asks for at least {least:,} devices, and a claim holds {MAX_RESULTS} at most."
        yield Fault("error", "too_many_devices", owner, message)
    for wishes in claim.requests:
        for wish in wishes:
            passed = wish.class_expressions if wish.device_class.name in cluster.classes else None
            yield from _selector_faults(owner, wish.name, expressions_of(wish.spec.selectors), passed, catalogue)
            yield from _wish_faults(owner, wish, catalogue)
        yield from _constraint_faults(owner, claim, wishes, catalogue)


def _missing_class(owner: KubernetesObject, name: str, cluster: Cluster) -> Fault:
    message = f"DeviceClass {name} does not exist."
    if not cluster.classes:
        return Fault("warning", "device_class_missing", owner, f"{message} The input has no classes.", name)
    if meant := near_miss(name, cluster.classes, partial=True):
        message += f" The nearest is {meant}."
    return Fault("error", "device_class_missing", owner, message, name)


def _constraint_faults(
    owner: KubernetesObject, claim: ClaimWishes, wishes: Sequence[Wish], catalogue: Catalogue
) -> Iterator[Fault]:
    """`wishes` are one request's alternatives. A missing attribute is an error only if it rules them all out."""
    unmet = []
    for wish in wishes:
        matching = catalogue.select(wish.criteria.expressions).matching
        for constraint in (claim.constraints[place] for place in wish.constraints):
            values = (device.attribute(driver, constraint.attribute) for driver, device in catalogue.forms_in(matching))
            if matching and not any(values):
                unmet.append((wish, constraint, matching))
    severity: Severity = "error" if len({wish for wish, *_ in unmet}) == len(wishes) else "warning"
    for wish, constraint, matching in unmet:
        meant = nearest_name(constraint.attribute, catalogue.names("attributes", matching))
        message = f"No device that request {wish.name} can get has the attribute of its {constraint}."
        if meant not in (None, constraint.attribute):
            message += f" The nearest is {meant}."
        yield Fault(severity, "constraint_attribute_missing", owner, message, constraint.attribute)


def _wish_faults(owner: KubernetesObject, wish: Wish, catalogue: Catalogue) -> Iterator[Fault]:
    matching = catalogue.select(wish.criteria.expressions).matching
    if not matching:
        if catalogue.select(()).matching and not catalogue.select(wish.class_expressions).matching:
            message = f"Request {wish.name} asks for class {wish.device_class.name}, which has no device."
            yield Fault("warning", "selector_matches_nothing", owner, message, wish.device_class.name)
    elif wish.criteria.capacity and not _has_room(wish, matching, catalogue):
        message = f"No device that request {wish.name} can get could give it {wish.asked_capacity}, even when idle."
        yield Fault("warning", "capacity_never_fits", owner, message, wish.criteria.capacity)


def _has_room(wish: Wish, matching: int, catalogue: Catalogue) -> bool:
    asked = dict(wish.criteria.capacity)
    return any(consumption(asked, device.capacity) for _, device in catalogue.forms_in(matching))


def _missing_claims(cluster: Cluster) -> Iterator[Fault]:
    for pod in cluster.pods.values():
        if not pod.is_pending:
            continue
        for entry in pod.spec.resource_claims:
            template = f"{pod.namespace}/{entry.resource_claim_template_name}"
            if pod.claim_key(entry) not in cluster.claims and template not in cluster.templates:
                kind = ResourceClaim.KIND if entry.resource_claim_name else "ResourceClaimTemplate"
                name = entry.resource_claim_name or entry.resource_claim_template_name
                message = f"It waits for {kind} {pod.namespace}/{name}, which does not exist or is not in the input."
                yield Fault("warning", "claim_missing", pod, message, kind)
