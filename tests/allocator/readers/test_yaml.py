import json
import random

import pytest
import yaml

from allocator.readers.documents import documents
from allocator.readers.yaml_documents import Builder


def parsed(text):
    return [json.loads(bytes(document.json)) for document in documents(text.encode())]


@pytest.mark.parametrize(
    ("scalar", "value"),
    [
        ("0000:00:01.0", "0000:00:01.0"),
        ("12:30", "12:30"),
        ("2027-01-02", "2027-01-02"),
        ("1.0.0", "1.0.0"),
        ("0-3", "0-3"),
        ("80Gi", "80Gi"),
        ("yes", True),
        ("n", False),
        ("Off", False),
        ("tRue", "tRue"),
        ("'true'", "true"),
        ("~", None),
        ("010", 8),
        ("08", 8),
        ("0o17", 15),
        ("0x1F", 31),
        ("1_000", 1000),
        ("-3", -3),
        ("1e3", 1000),
        (".5", 0.5),
        ("!!str 12", "12"),
        ("!!int '12'", 12),
    ],
)
def test_scalars_mean_what_they_mean_to_kubectl(scalar, value):
    (document,) = parsed(f"key: {scalar}")
    assert (document["key"], type(document["key"])) == (value, type(value))


def test_keys_become_text():
    assert parsed("1: a\nyes: b") == [{"1": "a", "true": "b"}]


def test_aliases_and_merges_are_expanded():
    text = "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc:\n  <<: [*a, *b]\n  p: 3\nd: *b"
    (document,) = parsed(text)
    assert (document["c"], document["d"]) == ({"p": 3, "q": 1, "r": 2}, {"q": 2, "r": 2})


@pytest.mark.parametrize(
    "text",
    [
        "a: |\n  spec:\n    devices:\n    - name: a\n  end\n",
        'a: "x\n  devices:\n  - name: a\n  z"\n',
        "a:\n  devices:\n  - name: a\n\n  - name: b\n",
        "a:\n  devices:\n  - name: a\n# note\n  - name: b\n",
        "a:\n  devices:\n  - text: |\n      one\n\n      # two\nb: 1\n",
        "a:\n  devices:\n  - &first {name: a}\nb: *first\n",
        "b: &first 1\na:\n  devices:\n  - *first\n",
        "a: {\n  devices:\n    [1],\n  b: 2}\n",
        'a:\n  devices:\n  - "one\n two"\n',
        "a:\n- attributes:\n    p: 1\n  name: a\n",
    ],
)
def test_text_that_only_looks_like_a_repeated_block_is_read_as_it_stands(text):
    assert parsed(text) == [yaml.safe_load(text)]


@pytest.mark.parametrize("seed", range(100))
def test_parsing_blocks_once_changes_nothing(seed):
    rng = random.Random(seed)

    def value(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice([1, "a", "one\n\n# two\n", "spec:\n  devices:\n  - a\n", "long words " * 12])
        if rng.random() < 0.4:
            return [value(depth - 1) for _ in range(rng.randint(1, 3))]
        return {key: value(depth - 1) for key in rng.sample(["devices", "capacity", "attributes", "other"], 2)}

    text = yaml.dump({"spec": value(4)}, Dumper=yaml.CDumper, default_style=rng.choice([None, None, "|"])).encode()
    assert list(documents(text)) == Builder(text).documents()
