# Racks of GPU nodes, and groups of pods that must each stay within one rack. Every pod takes a whole node's GPUs.
apiVersion: v1
kind: List
items:
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: gpu.rig.example.com}
  spec:
    selectors: [{cel: {expression: device.driver == "gpu.rig.example.com"}}]

- apiVersion: v1
  kind: Node
  metadata:
    name: rig-a
    labels:
      kubernetes.io/hostname: rig-a
      node.kubernetes.io/instance-type: rig
      topology.kubernetes.io/zone: west-c
      topology.example.com/block: block-3
      topology.example.com/rack: rack-5
  spec: &rig-spec
    taints: [{key: example.com/training, effect: NoSchedule}]
  status: &rig-status
    capacity: {cpu: "64", memory: 256Gi, pods: "110"}
    allocatable: {cpu: "64", memory: 250Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: rig-a-gpus}
  spec:
    driver: gpu.rig.example.com
    nodeName: rig-a
    pool: {name: rig-a, generation: 1, resourceSliceCount: 1}
    devices: &gpus
    - {name: gpu-0, attributes: {index: {int: 0}}}
    - {name: gpu-1, attributes: {index: {int: 1}}}
    - {name: gpu-2, attributes: {index: {int: 2}}}
    - {name: gpu-3, attributes: {index: {int: 3}}}
- apiVersion: v1
  kind: Node
  metadata:
    name: rig-b
    labels:
      kubernetes.io/hostname: rig-b
      node.kubernetes.io/instance-type: rig
      topology.kubernetes.io/zone: west-c
      topology.example.com/block: block-3
      topology.example.com/rack: rack-5
  spec: *rig-spec
  status: *rig-status
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: rig-b-gpus}
  spec:
    driver: gpu.rig.example.com
    nodeName: rig-b
    pool: {name: rig-b, generation: 1, resourceSliceCount: 1}
    devices: *gpus
- apiVersion: v1
  kind: Node
  metadata:
    name: rig-c
    labels:
      kubernetes.io/hostname: rig-c
      node.kubernetes.io/instance-type: rig
      topology.kubernetes.io/zone: west-c
      topology.example.com/block: block-3
      topology.example.com/rack: rack-6
  spec: *rig-spec
  status: *rig-status
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: rig-c-gpus}
  spec:
    driver: gpu.rig.example.com
    nodeName: rig-c
    pool: {name: rig-c, generation: 1, resourceSliceCount: 1}
    devices: *gpus
- apiVersion: v1
  kind: Node
  metadata:
    name: rig-d
    labels:
      kubernetes.io/hostname: rig-d
      node.kubernetes.io/instance-type: rig
      topology.kubernetes.io/zone: west-c
      topology.example.com/block: block-4
      topology.example.com/rack: rack-7
  spec: *rig-spec
  status: *rig-status
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: rig-d-gpus}
  spec:
    driver: gpu.rig.example.com
    nodeName: rig-d
    pool: {name: rig-d, generation: 1, resourceSliceCount: 1}
    devices: *gpus
- apiVersion: v1
  kind: Node
  metadata:
    name: rig-e
    labels:
      kubernetes.io/hostname: rig-e
      node.kubernetes.io/instance-type: rig
      topology.kubernetes.io/zone: west-c
      topology.example.com/block: block-4
      topology.example.com/rack: rack-7
  spec: *rig-spec
  status: *rig-status
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: rig-e-gpus}
  spec:
    driver: gpu.rig.example.com
    nodeName: rig-e
    pool: {name: rig-e, generation: 1, resourceSliceCount: 1}
    devices: *gpus
- apiVersion: v1
  kind: Node
  metadata:
    name: rig-f
    labels:
      kubernetes.io/hostname: rig-f
      node.kubernetes.io/instance-type: rig
      topology.kubernetes.io/zone: west-c
      topology.example.com/block: block-4
      topology.example.com/rack: rack-8
  spec: *rig-spec
  status: *rig-status
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: rig-f-gpus}
  spec:
    driver: gpu.rig.example.com
    nodeName: rig-f
    pool: {name: rig-f, generation: 1, resourceSliceCount: 1}
    devices: *gpus
- apiVersion: v1
  kind: Node
  metadata:
    name: rig-g
    labels:
      kubernetes.io/hostname: rig-g
      node.kubernetes.io/instance-type: rig
      topology.kubernetes.io/zone: west-c
      topology.example.com/block: block-4
      topology.example.com/rack: rack-8
  spec: *rig-spec
  status: *rig-status
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: rig-g-gpus}
  spec:
    driver: gpu.rig.example.com
    nodeName: rig-g
    pool: {name: rig-g, generation: 1, resourceSliceCount: 1}
    devices: *gpus

# Running: one GPU of rack-8.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: training, name: probe}
  spec:
    nodeName: rig-g
    tolerations: &tolerations [{key: example.com/training, operator: Exists}]
    resourceClaims: [{name: gpu, resourceClaimName: probe}]
    containers: [{name: main, image: probe, resources: {requests: {cpu: "2", memory: 8Gi}, claims: [{name: gpu}]}}]
  status: {phase: Running}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: training, name: probe}
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu.rig.example.com}}]
  status:
    allocation:
      devices:
        results: [{request: gpu, driver: gpu.rig.example.com, pool: rig-g, device: gpu-0}]
      nodeSelector:
        nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [rig-g]}]}]
    reservedFor: [{resource: pods, name: probe}]

- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {namespace: training, name: four-gpus}
  spec:
    spec:
      devices:
        requests: [{name: gpu, exactly: {deviceClassName: gpu.rig.example.com, count: 4}}]

# Together, its two pods get rack-5. One by one, the first picks the fuller rack-6 and strands the second.
- apiVersion: scheduling.k8s.io/v1alpha2
  kind: PodGroup
  metadata: {namespace: training, name: shards-basic}
  spec:
    schedulingPolicy: {basic: {}}
    schedulingConstraints: {topology: [{key: topology.example.com/rack}]}
- apiVersion: batch/v1
  kind: Job
  metadata: {namespace: training, name: shards-basic}
  spec:
    parallelism: 2
    template:
      spec:
        schedulingGroup: {podGroupName: shards-basic}
        tolerations: *tolerations
        resourceClaims: [{name: gpus, resourceClaimTemplateName: four-gpus}]
        containers: &containers
        - {name: main, image: trainer, resources: {requests: {cpu: "32", memory: 128Gi}, claims: [{name: gpus}]}}

# The same two pods as a gang: both run, however they arrive.
- apiVersion: scheduling.k8s.io/v1alpha2
  kind: PodGroup
  metadata: {namespace: training, name: shards-gang}
  spec:
    schedulingPolicy: {gang: {minCount: 2}}
    schedulingConstraints: {topology: [{key: topology.example.com/rack}]}
- apiVersion: batch/v1
  kind: Job
  metadata: {namespace: training, name: shards-gang}
  spec:
    parallelism: 2
    template:
      spec:
        schedulingGroup: {podGroupName: shards-gang}
        tolerations: *tolerations
        resourceClaims: [{name: gpus, resourceClaimTemplateName: four-gpus}]
        containers: *containers

# No rack has two free nodes left, unless probe leaves rack-8.
- apiVersion: scheduling.k8s.io/v1alpha2
  kind: PodGroup
  metadata: {namespace: training, name: latecomer}
  spec:
    schedulingPolicy: {gang: {minCount: 2}}
    schedulingConstraints: {topology: [{key: topology.example.com/rack}]}
- apiVersion: batch/v1
  kind: Job
  metadata: {namespace: training, name: latecomer}
  spec:
    parallelism: 2
    template:
      spec:
        schedulingGroup: {podGroupName: latecomer}
        tolerations: *tolerations
        resourceClaims: [{name: gpus, resourceClaimTemplateName: four-gpus}]
        containers: *containers
