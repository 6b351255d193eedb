"""Parsing and type-checking, which cel-expr-python does against our declarations."""

import re
import threading
from functools import cache

import msgspec
from cel_expr_python import cel

from allocator.cel.errors import CompileError
from allocator.cel.library import Library
from allocator.cel.library.overload import Overload
from allocator.cel.messages import DEVICE, POOL
from allocator.cel.screening import screen
from allocator.cel.syntax import Node, read_tree

_EXTENSIONS = {"bindings": 0, "optional": 2, "lists": 2, "sets": 0, "two-var-comprehensions": 0}
_REDECLARED = ("_<_", "_<=_", "_>_", "_>=_", "string")  # Kubernetes gives these more signatures.
_lock = threading.Lock()


def _declaration(overload: Overload) -> dict[str, object]:
    parameters = list(overload.parameters)
    receiver = f"{parameters.pop(0)}." if overload.is_method else ""
    name = re.sub("[.<>]", r"\\\g<0>", overload.name)
    return {"signature": f"{receiver}{name}({','.join(parameters)})", "return": overload.result}


def _functions(library: Library) -> list[dict[str, object]]:
    by_name: dict[str, list[object]] = {}
    for overload in library.overloads:
        if overload.result:
            by_name.setdefault(overload.name, []).append(_declaration(overload))
    return [{"name": name, "overloads": overloads} for name, overloads in by_name.items()]


@cache
def _environment(library: Library, list_attributes: bool) -> cel.Env:
    variables = {
        "device": DEVICE,
        # Protobuf cannot nest maps, so these get their exact types as variables.
        "device.attributes": f"map<string,map<string,{'dyn' if list_attributes else 'any'}>>",
        "device.capacity": "map<string,map<string,Quantity>>",
    }
    config = {
        "extensions": [{"name": name, "version": version} for name, version in _EXTENSIONS.items()],
        "stdlib": {"exclude_functions": [{"name": name} for name in _REDECLARED]},
        "variables": [{"name": name, "type": kind} for name, kind in variables.items()],
        "functions": _functions(library),
    }
    return cel.NewEnv(POOL, cel.NewEnvConfigFromYaml(msgspec.json.encode(config).decode()))


def _first_problem(report: str) -> CompileError:
    if re.search("recursion (limit|depth)", report.partition("\n")[0]):
        return CompileError("the expression nests more than 32 levels deep")
    place = re.search(r"<input>:(-?\d+):(-?\d+): (.*)", report)
    problem = place[3] if place else report.partition(": ")[2].partition("\n")[0]
    problem = re.sub(r" \(in container ''\)| \[[A-Z_]+\]$|^Syntax error: ", "", problem)
    problem = re.sub(r"'[_@]?([^\w\s']+|in)_?'(?= applied)", r"'\1'", problem)[:200]
    return CompileError(problem, max(int(place[1]), 0), max(int(place[2]), 0)) if place else CompileError(problem)


def check(expression: str, library: Library, list_attributes: bool) -> Node:
    text = screen(expression)
    with _lock:
        environment = _environment(library, list_attributes)
        try:
            serialised = environment.compile(text).serialize()
        except RuntimeError as error:
            raise _first_problem(str(error)) from None
    return read_tree(expression, serialised)
