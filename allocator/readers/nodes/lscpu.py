"""`lscpu -p`, `-e` and `-e --json`, with any choice and order of columns."""

import re
from collections.abc import Iterable, Iterator

from allocator.model.base import Value
from allocator.model.cpuset import MAX_CPU_ID
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.readers.documents import decode, documents
from allocator.readers.nodes import layout
from allocator.readers.pastes import without_prompts

FORMAT = "lscpu"
_COLUMN = (
    r"(?:cpu|core|socket|node|cluster|online|book|drawer|cache|l\d[\w:]*+|bogomips|[a-z]*mhz|address|configured"
    r'|polarization|microcode|modelname)\b[%,;" \t]*+'
)
# A line of column names with CPU among them. After three known ones, others may follow.
_HEADER = re.compile(
    rf'^(?=[#%\w:,;" \t-]{{1,400}}$)(?=.*\bcpu\b)[#" \t]*(?:(?:{_COLUMN}){{3}}.*|(?:{_COLUMN}){{2}})$',
    re.IGNORECASE | re.MULTILINE,
)
_OTHER_TOOLS_ROW = re.compile(r"\s*(?:node\s|\d+:\s|GPU\d)")
_JSON = re.compile(r'\{\s*"cpus"\s*:\s*\[')
PATTERN = re.compile(f"{_JSON.pattern}|{_HEADER.pattern}", _HEADER.flags)
_ABSENT = ("", "-", "none")

Row = dict[str, str]


class _Listing(Value, frozen=True):
    cpus: tuple[dict[str, str | int | float | bool | None], ...]


def read(text: str) -> NodeFacts:
    threads, offline = [], []
    for line, row in _json_rows(text) if _JSON.search(text) else _table_rows(text):
        try:
            cpu = layout.cpu_id(layout.number(row.get("cpu", ""), "CPU"))
            if thread := _thread(cpu, row):
                threads.append(thread)
            else:
                offline.append(cpu)
            if len(threads) + len(offline) > MAX_CPU_ID + 1:
                raise InputError(f"there are more rows than the limit of {MAX_CPU_ID + 1} CPUs")
        except InputError as error:
            error.line = line
            raise
    return NodeFacts(layout.build_machine(threads, offline=offline))


def _thread(cpu: int, row: Row) -> layout.Thread | None:
    """None for an offline CPU. Its `online` may be in any language, but it has no core."""

    def value(column: str) -> int | None:
        cell = row.get(column, "")
        return None if cell in _ABSENT else layout.number(cell, column.upper())

    if "core" not in row or not row.keys() & {"socket", "cluster"}:
        raise InputError("the CORE and SOCKET columns are needed: run `lscpu -p`")
    if row.get("online") in ("n", "no", "false") or (core := value("core")) is None:
        return None
    socket = value("socket" if "socket" in row else "cluster")
    return layout.Thread(cpu, core, socket or 0, value("node"), value("l3"))


def _row(cells: Iterable[tuple[str, str]]) -> Row:
    """Caches may share a column, as in L1d:L1i:L2:L3."""
    row: Row = {}
    for column, cell in cells:
        row.update(zip(column.lower().split(":"), cell.lower().split(":"), strict=False))
    return row


def _json_rows(text: str) -> Iterator[tuple[int, Row]]:
    repaired = re.sub(r'(?<=":)\s*-(?=\s*[,}])', "null", text)  # Version 2.38 writes a bare dash.
    for document in documents(without_prompts(repaired.encode())):
        for entry in decode(document.json, _Listing).cpus:
            yield 0, _row((column, str(cell)) for column, cell in entry.items())


def _table_rows(text: str) -> Iterator[tuple[int, Row]]:
    lines = enumerate(text.replace('"', "").split("\n"), 1)
    header = next((line for _, line in lines if _HEADER.match(line)), "").lstrip("# \t").rstrip()
    separator = next((mark for mark in ",;\t" if mark in header), None)
    columns = [column.strip().lower() for column in header.split(separator)]
    if "cpu" not in columns:
        raise InputError("the header mixes separators: run `lscpu -p`")
    needed = max(i for i, column in enumerate(columns) if column in ("cpu", "core", "socket", "cluster", "node"))
    last_line = text.count("\n") + 1  # It is empty, unless the text lacks its last line end.
    previous: Row = {}
    for number, line in lines:
        cells = [cell.strip() for cell in line.split(separator)]
        if line.strip() in ("...", "…", "[...]"):
            raise InputError("rows were left out here: give the whole output", line=number)
        if _OTHER_TOOLS_ROW.match(line) or not _is_mostly_numbers(cells[: needed + 1]):
            continue  # A blank line, a prompt, or the output of another command.
        if len(cells) <= needed:
            raise InputError(f"expected {len(columns)} columns, got {len(cells)}", line=number)
        row = _row(zip(columns, cells, strict=False))
        if number == last_line and row.get("core", "") not in _ABSENT and previous.get("l3") and not row.get("l3"):
            raise InputError("the last row is cut short: give the whole output", line=number)
        yield number, row
        previous = row


def _is_mostly_numbers(cells: list[str]) -> bool:
    """Mostly, so that a row with one damaged cell is reported and not passed over."""
    numbers = sum(map(str.isdigit, cells))
    return numbers > 0 and 2 * (numbers + cells.count("") + cells.count("-")) >= len(cells)
