# Two packet-processing nodes, where kubelet keeps each pod to whole cores of one NUMA node.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: dpdk-a
    labels:
      kubernetes.io/hostname: dpdk-a
      node.kubernetes.io/instance-type: dpdk
      topology.kubernetes.io/zone: west-b
      topology.example.com/block: block-2
      topology.example.com/rack: rack-4
  status:
    capacity: {cpu: "64", memory: 256Gi, pods: "110"}
    allocatable: {cpu: "62", memory: 252Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: v1
  kind: Node
  metadata:
    name: dpdk-b
    labels:
      kubernetes.io/hostname: dpdk-b
      node.kubernetes.io/instance-type: dpdk
      topology.kubernetes.io/zone: west-b
      topology.example.com/block: block-2
      topology.example.com/rack: rack-4
  status:
    capacity: {cpu: "64", memory: 256Gi, pods: "110"}
    allocatable: {cpu: "62", memory: 252Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}

# Running. dpdk-a has a cpu_manager_state file; the pinning of dpdk-b is inferred.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: telco, name: upf-0, uid: 0d5c1a52-7f0b-4b8e-9a41-3c6e2f81a001}
  spec:
    nodeName: dpdk-a
    containers: [{name: main, image: upf, resources: {limits: {cpu: "16", memory: 32Gi}}}]
  status: {phase: Running, startTime: "2026-11-02T09:19:00Z"}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: telco, name: vrouter-0, uid: 6b1e94c7-22d3-4f6a-8c05-91d7be40a002}
  spec:
    nodeName: dpdk-a
    containers: [{name: main, image: vrouter, resources: {limits: {cpu: "16", memory: 32Gi}}}]
  status: {phase: Running, startTime: "2026-11-02T09:20:00Z"}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: telco, name: upf-1}
  spec:
    nodeName: dpdk-b
    containers: [{name: main, image: upf, resources: {limits: {cpu: "28", memory: 32Gi}}}]
  status: {phase: Running, startTime: "2026-11-02T09:21:00Z"}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: telco, name: vrouter-1}
  spec:
    nodeName: dpdk-b
    containers: [{name: main, image: vrouter, resources: {limits: {cpu: "12", memory: 32Gi}}}]
  status: {phase: Running, startTime: "2026-11-02T09:22:00Z"}

# The scheduler picks dpdk-a, which has 30 CPUs free. kubelet rejects the pod, as neither NUMA node there has 20.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: telco, name: upf-2}
  spec:
    nodeSelector: {node.kubernetes.io/instance-type: dpdk}
    containers: [{name: main, image: upf, resources: {limits: {cpu: "20", memory: 32Gi}}}]

# Fits.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: telco, name: firewall-0}
  spec:
    nodeSelector: {node.kubernetes.io/instance-type: dpdk}
    containers: [{name: main, image: firewall, resources: {limits: {cpu: "10", memory: 16Gi}}}]
