"""What people give in place of a dump, or do to one, and how to tell them."""

import re
from typing import NamedTuple

from allocator.model.errors import InputError
from allocator.readers.content import HEAD_BYTES

CUT_SHORT = "the output is cut short: kubectl ends a list with `kind: List`"
_USE_YAML = "use `kubectl get ... -o yaml`"
_KUBECTL_ERROR = re.compile(
    rb"^(?:error: |Error from server\b|The connection to the server |Unable to connect to the server)", re.MULTILINE
)
_LIST_END = re.compile(rb'\nkind: List\n|\n +\],\n +"kind": "List",\n')
_LIST_START = re.compile(rb'^items:|"items": *\[', re.MULTILINE)
_ELISION = re.compile(r"\s*[-\[(<]? ?(?:\.\.\.|…|snip|truncated|omitted)".encode(), re.IGNORECASE)
# In any language: an architecture as some line's value, after a colon that may be full-width. Or its JSON.
_LSCPU_SUMMARY = (
    rb"^[^\n:]{1,120}(?::|\xef\xbc\x9a)[ \t]*(?:x86_64|i686|aarch64|ppc64(?:le)?|s390x|riscv64|loongarch64) *$"
    rb'|\{\s*"lscpu"\s*:'
)


class Mistake(NamedTuple):
    name: str
    advice: str
    pattern: bytes
    may_quote_objects: bool = False


_MISTAKES = (
    Mistake("kubectl describe output", _USE_YAML, rb"^Name: {2,}\S+\n(?:Namespace|Roles|Labels): ", True),
    Mistake("Helm's report on a release", "use `helm template` or `helm get manifest`", rb"^LAST DEPLOYED: ", True),
    Mistake("an archive", "unpack it and give the folder", rb"\A(?:PK\x03\x04|(?s:.{250,257})ustar *\0)", True),
    Mistake("a web page", "save the raw file", rb"(?i:<!doctype html|<html[ >])"),
    Mistake("kubectl table output", _USE_YAML, rb"^ *(?:NAMESPACE[ \t]+)?NAME[ \t]+[A-Z]"),
    Mistake("an error from kubectl", "mend that and run it again", _KUBECTL_ERROR.pattern),
    Mistake("kubectl's note that it found nothing", "add -A for all namespaces", rb"^No resources found"),
    Mistake("plain lscpu", "it does not say which CPUs share a core, so run `lscpu -p`", _LSCPU_SUMMARY),
    Mistake("plain nvidia-smi output", "run `nvidia-smi topo -m`", rb"^\| NVIDIA-SMI |^=+NVSMI LOG|^GPU 0: .*UUID"),
    Mistake("lstopo text output", "run `lstopo --of xml -`", rb"^Machine \(\d+[KMGT]B"),
    Mistake("/proc/cpuinfo", "run `lscpu -p`", rb"^processor\s*: 0$"),
)


def find_mistake(text: bytes, *, has_objects: bool) -> Mistake | None:
    """What the text is, if it is something that people often give by mistake."""
    head = text[:HEAD_BYTES]
    possible = (mistake for mistake in _MISTAKES if mistake.may_quote_objects or not has_objects)
    return next((mistake for mistake in possible if re.search(mistake.pattern, head, re.MULTILINE)), None)


def check_for_kubectl_errors(text: bytes) -> None:
    """kubectl prints the kinds that it may list, and an error for the others."""
    found = _KUBECTL_ERROR.search(text, 0, HEAD_BYTES) or _KUBECTL_ERROR.search(text, max(0, len(text) - HEAD_BYTES))
    if found:
        line = text.count(b"\n", 0, found.start()) + 1
        raise InputError(
            "kubectl reported an error, so objects may be missing: mend it, or delete this line", line=line
        )


def explain(error: InputError, text: bytes) -> InputError:
    """The likely reason for an error, where a part of the text was left out."""
    head = text[:HEAD_BYTES]
    if _LIST_END.search(text, max(0, len(text) - HEAD_BYTES)) and not _LIST_START.search(head):
        return InputError("the start of the output is missing: redirect it to a file, not to the terminal")
    if error.problem.startswith("not valid YAML") and b"\nitems:\n" in head and b"kind: List" not in text:
        return InputError(CUT_SHORT) if error.line >= text.count(b"\n") else error
    if error.problem.startswith("not valid"):
        first = max(0, error.line - 3)  # The parser may notice only a line or two later.
        for number, line in enumerate(head.split(b"\n")[first : error.line], first + 1):
            if _ELISION.match(line):
                return InputError("lines were left out here: give the whole output", line=number)
    return error
