"""Files as people paste them give the same result as clean ones, or a message that names the cause."""

import io
import json
import tarfile

import pytest
import yaml

from allocator.readers import read
from tests.allocator.readers.manifests import manifest, objects, refusal

LSCPU = "# CPU,Core,Socket,Node\n0,0,0,0\n1,0,0,0\n"
KUBELET = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ncpuManagerPolicy: static\n"
STATE = '{"policyName":"static","defaultCpuSet":"0-1","checksum":1}'
TABLE = "NAME   STATUS   AGE\na      Ready    3d\n"
FORBIDDEN = 'Error from server (Forbidden): pods is forbidden: User "me" cannot list resource "pods"\n'
PROMPTS = [
    "$ ",
    "ops@box:~$ ",
    "(venv) ops@box:~/dumps$ ",
    "[root@box ~]# ",
    "ops@mac dumps % ",
    "bash-5.1# ",
    "PS C:\\Users\\ops> ",
    "\u279c  dumps ",
    "~/dumps on main\n\u276f ",
]


def listing(*names):
    items = [manifest("Node", name, spec={"unschedulable": True}) for name in names]
    return {"apiVersion": "v1", "items": items, "kind": "List", "metadata": {"resourceVersion": ""}}


def as_yaml(*names):
    return yaml.dump(listing(*names)).replace("''", '""')


def as_json(*names):
    return json.dumps(listing(*names), indent=4) + "\n"


def names_in(text):
    return [item.name for item in objects(text)]


@pytest.mark.parametrize("first", [as_yaml, as_json])
@pytest.mark.parametrize("second", [as_yaml, as_json])
@pytest.mark.parametrize(
    "layout",
    [
        *(f"{prompt}kubectl get no\n{{}}{prompt}ls\nnotes.txt\n{prompt}cat b\n{{}}{prompt}" for prompt in PROMPTS),
        "{}{}",
        "{}---\n{}",
        "Nodes:\n```yaml\n{}```\nNote: the rest: here\n\n```console\n$ cat b\n{}```\nThanks!",
        "{}{}```\n",
        "\x1b[32mops@box\x1b[0m:~$ cat a b\n\x1b[1m{}\x1b[0m{}",
    ],
)
def test_several_outputs_in_one_paste_are_all_read(layout, first, second):
    assert names_in(layout.format(first("a"), second("b"))) == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        f"me@a:~$ cat state\n{STATE}me@a:~$ lscpu -p\n{LSCPU}me@a:~$ cat config.yaml\n{KUBELET}me@a:~$ ",
        f"{LSCPU}{KUBELET}$ cat state\n{STATE}",
        f"{STATE}$ lscpu -p\n{LSCPU}$ cat config.yaml\n{KUBELET}",
    ],
)
def test_node_files_of_different_formats_may_share_a_paste(text):
    clean = [read(each.encode(), "input").node_files[0] for each in (KUBELET, STATE, LSCPU)]
    assert sorted(read(text.encode(), "input").node_files, key=lambda file: file.format) == clean


@pytest.mark.parametrize("style", [{}, {"default_flow_style": True}, *({"default_style": sign} for sign in '|>"')])
@pytest.mark.parametrize(
    "note",
    [
        "{{ $value }}% of memory\n",
        "cat ${1}/in > out\n",
        "$ kubectl get pods\nops@box:~$ \n```\n",
        "a: 1\n---\nkind: Pod\n",
        FORBIDDEN + TABLE + LSCPU,
        "mustard " * 60,
    ],
    ids=lambda note: note[:12],
)
def test_text_inside_an_object_is_not_taken_for_part_of_a_paste(note, style):
    nodes = [manifest("Node", name, metadata={"annotations": {"note": note}, "labels": {"a": "b"}}) for name in "ab"]
    assert objects(yaml.dump_all(nodes, **style)) == objects(json.dumps(nodes))


@pytest.mark.parametrize(
    "first",
    [
        "- {apiVersion: v1, kind: Node, metadata: {name: a}}\n",
        "- &a\n  apiVersion: v1\n  kind: Node\n  metadata: {name: a}\n",
        "-\n  apiVersion: v1\n  kind: Node\n  metadata: {name: a}\n",
    ],
)
def test_the_first_item_of_a_list_is_not_taken_for_a_prompt(first):
    assert names_in(first + yaml.dump([manifest("Node", "b")])) == ["a", "b"]


def test_a_table_beside_objects_is_counted_as_skipped():
    reading = read(f"$ kubectl get no\n{TABLE}$ kubectl get no -o yaml\n{as_yaml('a')}".encode(), "input")
    assert (len(reading.objects), reading.skipped) == (1, {"kubectl table output": 1})


def test_a_fault_in_a_later_output_has_its_line_in_the_whole_paste():
    text = f"$ cat a\n{as_yaml('a')}$ cat b\nkind: Pod\n\tspec: 1\n"
    assert f"line {text.count(chr(10))}: not valid YAML" in refusal(text)


def archive():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        tar.addfile(tarfile.TarInfo("dump.yaml"))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE, "this is kubectl table output: use `kubectl get ... -o yaml`"),
        (f"$ kubectl get no\n{TABLE}$ ", "kubectl table output"),
        ('Name:         a\nNamespace:    b\nAnnotations:  {"kind": "Pod"}\n', "kubectl describe output"),
        ("NAME: a\nLAST DEPLOYED: today\nMANIFEST:\n---\n" + as_yaml("a"), "use `helm template`"),
        (FORBIDDEN, "an error from kubectl"),
        (FORBIDDEN + as_yaml("a"), "line 1: kubectl reported an error"),
        (as_yaml("a") + 'error: the server doesn\'t have a resource type "x"\n', "line 12: kubectl reported an error"),
        ("No resources found in default namespace.\n", "add -A"),
        ("<!DOCTYPE html>\n<html><body>Sign in</body></html>", "a web page"),
        (archive(), "an archive"),
        ("+---+\n| NVIDIA-SMI 570.86 |\n", "nvidia-smi topo -m"),
        ("Machine (503GB total)\n  Package L#0\n", "lstopo --of xml"),
        ("processor\t: 0\nvendor_id\t: AuthenticAMD\n", "lscpu -p"),
        (as_yaml("a", "b").replace("- apiVersion", "  ...\n- apiVersion"), "line 3: lines were left out"),
        (as_json("a").replace('"spec"', '...\n"spec"'), "lines were left out"),
        ("# CPU,Core,Socket,Node,,L2,L3\n0,0,0,0,,0,0\n1,1,0,0,,1,", "line 3: the last row is cut short"),
        ('{"devices": {"a": 1}}', "read as allocatable resources: devices: expected a list"),
    ],
    ids=lambda value: repr(value)[:30] if isinstance(value, str) else "bytes",
)
def test_a_common_mistake_is_named(text, message):
    assert message in refusal(text)


@pytest.mark.parametrize("dump", [as_yaml, as_json])
def test_a_list_that_lost_its_end_or_its_start_says_so(dump):
    text = dump("a", "b")
    lines = text.splitlines(keepends=True)
    for end in range(text.index("Node"), text.index("List") + 3):
        assert "cut short" in refusal(text[:end]), text[:end]
    for start in range(3, len(lines) - 6):
        assert "the start of the output is missing" in refusal("".join(lines[start:])), start
