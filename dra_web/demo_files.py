"""Where the demo's files are. The command line reads them too, so this imports no Django."""

from pathlib import Path

_ROOT = Path(__file__).parent / "demo"
OBJECTS = _ROOT / "cluster"
MACHINES = _ROOT / "machines"  # A folder of node files for each value of MACHINE_LABEL.
NODES = _ROOT / "nodes"  # A folder of node files for each node that has its own.
POLICY = _ROOT / "scale-up.yaml"
MACHINE_LABEL = "node.kubernetes.io/instance-type"


def demo_node_files() -> list[tuple[str, str]]:
    """Pairs of a node and a folder, as `load` takes them."""
    from allocator.readers import load

    folders = (
        (name, folder)
        for name, node in load([OBJECTS]).nodes.items()
        for folder in (MACHINES / node.metadata.labels.get(MACHINE_LABEL, name), NODES / name)
    )
    return [(name, str(folder)) for name, folder in folders if folder.is_dir()]
