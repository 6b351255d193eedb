"""The names of kubelet's policies and options. `dra-web --help` loads this, so it imports nothing."""

# The static CPU policy's options, and what each does.
CPU_POLICY_OPTIONS = {
    "full-pcpus-only": "Admit only requests for whole cores",
    "distribute-cpus-across-numa": "Split a request evenly over the NUMA nodes that it needs",
    "prefer-align-cpus-by-uncorecache": "Keep a request within as few L3 caches as possible",
    "distribute-cpus-across-cores": "Spread over cores instead of taking sibling threads",
    "align-by-socket": "Align to sockets instead of NUMA nodes",
    "strict-cpu-reservation": "Keep shared containers off the reserved CPUs too",
}
TOPOLOGY_POLICIES = ("none", "best-effort", "restricted", "single-numa-node")
TOPOLOGY_SCOPES = ("container", "pod")
CLOSEST = "prefer-closest-numa-nodes"
