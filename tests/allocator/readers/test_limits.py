import gzip
import json

import pytest

from allocator.model.errors import InputTooLargeError
from allocator.readers import contents, load, read
from tests.allocator.readers.manifests import claim, refusal, request

LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 8)}]\n" for level in range(1, 30)
)
DEEP_PARAMETERS = json.dumps(claim(request(), config=[{"opaque": {"driver": "d", "parameters": "X"}}]))
BOMBS = {
    "gzip": (lambda: gzip.compress(bytes(2**20)) * 4096, "200 times its size"),
    "aliases": (lambda: LAUGHS, "aliases stand for more than"),
    "aliases in several outputs": (lambda: f"kind: Secret\n{LAUGHS.partition('a6:')[0]}$ cat\n" * 99, "aliases stand"),
    "prompts": (lambda: "$\n" * 2**20, "1,000 prompts"),
    "deep blocks": (lambda: "".join(f"{' ' * depth}a:\n" for depth in range(200)), "nested deeper"),
    "deep JSON": (lambda: '{"a":' * 100_000, "nested deeper"),
    "deep YAML": (lambda: "a: " + "[" * 200 + "]" * 200, "nested deeper"),
    "deep parameters": (lambda: DEEP_PARAMETERS.replace('"X"', "[" * 200 + "]" * 200), "nested deeper"),
    "deep lists": (lambda: '{"kind": "List", "items": [' * 9 + "]}" * 9, "nested too deeply"),
    "deep XML": (lambda: "<topology>" + "<object>" * 5000 + "</object>" * 5000 + "</topology>", "nested deeper"),
    "wide JSON": (lambda: '{"kind": "Pod", "spec": [' + "0," * 600_000 + "0]}", "500,000 values"),
    "wide YAML": (lambda: "a: [" + "0," * 600_000 + "]", "500,000 values"),
    "wide XML": (lambda: "<topology>" + "<a/>" * 200_000, "100,000 tags"),
    "entities": (lambda: '<!DOCTYPE topology [<!ENTITY a "b">]><topology>&a;</topology>', "entities are not allowed"),
    "CPU id": (lambda: "# CPU,Core,Socket\n4000000000,0,0\n", "limit of 0 to 8191"),
    "CPU range": (lambda: '{"policyName": "static", "defaultCpuSet": "0-999999999"}', "limit of 8191"),
    "NUMA id": (lambda: "node 99999999 cpus: 0\n", "limit of 0 to 1023"),
    "pins": (
        lambda: json.dumps({"policyName": "", "defaultCpuSet": "", "entries": dict.fromkeys(range(9999), "0-8191")}),
        "100,000 CPUs",
    ),
}


@pytest.mark.parametrize("name", BOMBS)
def test_a_bomb_is_refused_by_its_limit(name):
    make, message = BOMBS[name]
    assert message in refusal(make())


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_applies_after_decompression(pack):
    data = b'{"kind": "Secret"}'.ljust(1000)
    assert read(pack(data), "input", max_bytes=1000).skipped == {"Secret": 1}
    with pytest.raises(InputTooLargeError, match="limit of 999 B"):
        read(pack(data), "input", max_bytes=999)


def test_damaged_gzip_is_refused():
    assert "damaged or cut short" in refusal(gzip.compress(b"kind: Secret")[:-6])


def test_json_that_is_too_large_only_by_its_indentation_is_read(tmp_path):
    dump = {"kind": "List", "items": [claim(request(selectors=[{"cel": {"expression": "true\n  && true"}}]))] * 50}
    (path := tmp_path / "dump.json").write_text(json.dumps(dump, indent=4))
    limit = path.stat().st_size // 2
    ((_name, data),) = contents([path], limit)
    assert (json.loads(data), data.count(b"\n")) == (json.loads(path.read_text()), path.read_text().count("\n"))
    assert read(data, "dump", max_bytes=limit).objects


@pytest.mark.parametrize("text", ['{\n "kind": "Secret"\n' + " " * 6000 + "}", "a:\n" + " " * 2000 + "b: c"])
def test_other_blanks_count_towards_the_size_limit(tmp_path, text):
    (path := tmp_path / "dump").write_text(text)
    with pytest.raises(InputTooLargeError):
        load([path], max_bytes=1000)
