"""A set of options that was tried, as lines for the node's KubeletConfiguration."""

from typing import NamedTuple

from allocator.analysis.ordering.manifests import to_yaml
from allocator.cpu.policy import check_settings
from allocator.cpu.views import PolicyChoice
from allocator.model.base import to_plain
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from allocator.model.policy_names import CLOSEST


class KubeletConfig(NamedTuple):
    text: str
    needs: list[str]  # What else kubelet needs to start with it, such as a feature gate.


def kubelet_config(choice: PolicyChoice, facts: NodeFacts) -> KubeletConfig:
    """`choice` must have the node's own settings filled in."""
    topology_options = dict(facts.kubelet.topology_manager_policy_options) if facts.kubelet else {}
    if choice.prefer_closest_numa_nodes or CLOSEST in topology_options:
        topology_options[CLOSEST] = "true" if choice.prefer_closest_numa_nodes else "false"
    settings = KubeletSettings(
        cpu_manager_policy="static",
        cpu_manager_policy_options=dict.fromkeys(choice.options or (), "true"),
        topology_manager_policy=choice.topology_policy or "none",
        topology_manager_scope=choice.topology_scope or "container",
        topology_manager_policy_options=topology_options,
        reserved_system_cpus=choice.reserved_cpus or "",
    )
    try:
        needs = [doubt.message for doubt in check_settings(settings, facts.machine)]
    except InputError as error:
        needs = [f"{error.problem}."]
    # Defaults are spelled out, or the lines would not undo what the node has now.
    policies = {
        "topologyManagerPolicy": settings.topology_manager_policy,
        "topologyManagerScope": settings.topology_manager_scope,
        "cpuManagerPolicyOptions": {},
    }
    return KubeletConfig(to_yaml(dict(sorted((policies | to_plain(settings)).items()))).strip(), needs)
