import json
import os
import random

import pytest
import yaml

from allocator.model.errors import InputError
from allocator.readers.documents import Anchors, documents, split_documents


def parsed(text):
    return whole(split_documents(text.encode(), Anchors()))


def whole(found):
    """With the objects of each list back in it."""
    values = []
    for document in found:
        value = json.loads(bytes(document.json))
        if document.items is not None:
            items = [json.loads(bytes(item.json)) for item in document.items]
            value = value | {"items": items} if isinstance(value, dict) else items
        values.append(value)
    return values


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
    (document,) = parsed(f"top: {scalar}\nblock:\n  entry: {scalar}\n  list:\n  - {scalar}")
    for found in (document["top"], document["block"]["entry"], *document["block"]["list"]):
        assert (found, type(found)) == (value, type(value))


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


WORDS = [
    1,
    1.5,
    None,
    True,
    "a",
    "no",
    "1",
    "a: b",
    "a #b",
    "x:y",
    "é",
    "",
    "one\n\n# two\n",
    "a:\n  - a\n",
    "long " * 30,
]
KEYS = ["devices", "name", "y", "f:a", ".", "1", "k:{}", "-x", "long" * 40]
SCRAPS = [
    *"\"'[]{}#:-?|>!%\t \n",
    "  ",
    "- ",
    ": ",
    " #",
    "&a ",
    "*a",
    "<<: {}",
    "---",
    "...",
    "|+\n",
    "!!map",
]


def random_yaml(rng):
    shared = [[1], {"a": 1, "b": [2]}] if rng.random() < 0.3 else []  # Dumped with anchors where they recur.

    def value(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(WORDS + shared * 4)
        if rng.random() < 0.4:
            return [value(depth - 1) for _ in range(rng.randint(0, 3))]
        return {key: value(depth - 1) for key in rng.choices(KEYS, [9, 9, *[1] * 7], k=3)}

    plain = {"items": [{"spec": value(3)} for _ in range(3)], "other": value(2)}
    parts = rng.choice([[plain], [plain], [plain["items"]], plain["items"], [plain, plain]])
    text = yaml.dump_all(parts, Dumper=yaml.CDumper, indent=rng.choice([2, 2, 4]), allow_unicode=True)
    for _ in range(rng.choice([0, 1, 1, 2])):
        at = rng.randrange(len(text) - 1)
        text = text[:at] + rng.choice([*SCRAPS, ""]) + text[at + rng.randint(0, 1) : -1] + "\n"
    return text.encode()


def outcome(text, split_lists):
    try:
        return whole(split_documents(text, Anchors()) if split_lists else documents(text))
    except InputError:
        return "refused"


def test_splitting_into_blocks_changes_nothing():
    for seed in range(int(os.environ.get("FUZZ_ROUNDS", "1000"))):
        text = random_yaml(random.Random(seed))
        assert outcome(text, True) == outcome(text, False), text


@pytest.mark.parametrize("above", ["", "items:\n", "first: &a 0\nitems:\n"])
def test_an_alias_stands_for_the_latest_anchor_of_its_name(above):
    text = above + "".join(f"- set: &a {number}\n" + "- get:\n    value: *a\n" * 3 for number in range(3))
    assert parsed(text) == whole(documents(text.encode()))


def test_a_fault_in_a_list_has_its_line():
    with pytest.raises(InputError, match="line 5: not valid YAML"):
        parsed("# note\n- a: 1\n- a: 2\n  b: 3\n  @c: 4\n")


def test_a_hidden_line_break_does_not_drop_the_rest_of_a_list():
    assert outcome("items:\n- a: 1\N{LINE SEPARATOR}b:\n- c: 2\n".encode(), True) == "refused"


def test_each_object_of_a_list_knows_its_line_even_after_an_anchor():
    text = b"kind: List\nitems:\n  - a: 1\n    b: 2\n\n  # note\n  - a: &one 1\n  - a: *one\n"
    (document,) = split_documents(text, Anchors())
    assert [(item.line, json.loads(item.json)["a"]) for item in document.items] == [(3, 1), (7, 1), (8, 1)]
