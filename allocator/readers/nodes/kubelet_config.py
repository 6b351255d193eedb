"""A KubeletConfiguration, as a file or as /configz wraps it."""

from msgspec import Raw

from allocator.model.cpuset import parse_cpuset
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from allocator.readers.documents import convert, parse
from allocator.readers.spelling import drop_unknown_fields

FORMAT = "KubeletConfiguration"
CONFIGZ_FORMAT = "configz"
GROUP = "kubelet.config.k8s.io"
KEYS = {"cpuManagerPolicy", "topologyManagerPolicy", "memoryManagerPolicy", "reservedSystemCPUs"}
CONFIGZ_KEYS = {"kubeletconfig"}
_TEXT_FIELDS = ("reservedSystemCPUs", "cpuManagerPolicyOptions", "topologyManagerPolicyOptions")
_RESERVATIONS = ("kubeReserved", "systemReserved")


def read(json: bytes | Raw) -> NodeFacts:
    document = parse(json)
    plain = document.get("kubeletconfig", document)
    if isinstance(plain, dict):  # An empty value means the default.
        texts = {*_TEXT_FIELDS, *_RESERVATIONS}
        plain = {key: _as_text(value) if key in texts else value for key, value in plain.items() if value != ""}
    drop_unknown_fields(plain, KubeletSettings)
    settings = convert(plain, KubeletSettings)
    try:
        parse_cpuset(settings.reserved_system_cpus)
    except InputError as error:
        error.field = "reservedSystemCPUs"
        raise
    return NodeFacts(kubelet=settings)


def _as_text(value: object) -> object:
    """Undoes what YAML makes of `cpu: 1` or `full-pcpus-only: true`."""
    if isinstance(value, dict):
        return {key: _as_text(entry) for key, entry in value.items()}
    return str(value).lower() if isinstance(value, int | float) else value
