# A node whose two A100s are cut into MIG partitions on demand. The partitions overlap, and draw on shared counters.
apiVersion: v1
kind: List
items:
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: mig.nvidia.com}
  spec:
    selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'mig'"}}]

- apiVersion: v1
  kind: Node
  metadata:
    name: a100-mig-a
    labels:
      kubernetes.io/hostname: a100-mig-a
      node.kubernetes.io/instance-type: a100
      topology.kubernetes.io/zone: west-a
      topology.example.com/block: block-1
      topology.example.com/rack: rack-2
  status:
    capacity: {cpu: "48", memory: 340Gi, pods: "110"}
    allocatable: {cpu: "46", memory: 336Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: a100-mig-a-gpu.nvidia.com-counters}
  spec:
    driver: gpu.nvidia.com
    nodeName: a100-mig-a
    pool: {name: a100-mig-a, generation: 1, resourceSliceCount: 3}
    sharedCounters:
    - name: gpu-0
      counters: &whole-card
        memory: {value: 40192Mi}
        multiprocessors: {value: "98"}
        memory-slice-0: &one {value: "1"}
        memory-slice-1: *one
        memory-slice-2: *one
        memory-slice-3: *one
        memory-slice-4: *one
        memory-slice-5: *one
        memory-slice-6: *one
        memory-slice-7: *one
    - {name: gpu-1, counters: *whole-card}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: a100-mig-a-gpu.nvidia.com-gpu-0}
  spec:
    driver: gpu.nvidia.com
    nodeName: a100-mig-a
    pool: {name: a100-mig-a, generation: 1, resourceSliceCount: 3}
    devices:
    - name: gpu-0-mig-1g5gb-0
      attributes: &gpu-0-1g5gb
        <<: &gpu-0
          type: {string: mig}
          productName: {string: NVIDIA A100-SXM4-40GB}
          parentUUID: {string: GPU-8cdb305f-dd2e-4609-ae36-aab0d1bc52d9}
          resource.kubernetes.io/pciBusID: {string: "0000:14:00.0"}
          resource.kubernetes.io/pcieRoot: {string: "pci0000:10"}
        profile: {string: 1g.5gb}
      capacity: &size-1g5gb {memory: {value: 4864Mi}, multiprocessors: {value: "14"}}
      consumesCounters: [{counterSet: gpu-0, counters: &draw-1g5gb-0 {<<: *size-1g5gb, memory-slice-0: *one}}]
    - name: gpu-0-mig-1g5gb-1
      attributes: *gpu-0-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-1g5gb-1 {<<: *size-1g5gb, memory-slice-1: *one}}]
    - name: gpu-0-mig-1g5gb-2
      attributes: *gpu-0-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-1g5gb-2 {<<: *size-1g5gb, memory-slice-2: *one}}]
    - name: gpu-0-mig-1g5gb-3
      attributes: *gpu-0-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-1g5gb-3 {<<: *size-1g5gb, memory-slice-3: *one}}]
    - name: gpu-0-mig-1g5gb-4
      attributes: *gpu-0-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-1g5gb-4 {<<: *size-1g5gb, memory-slice-4: *one}}]
    - name: gpu-0-mig-1g5gb-5
      attributes: *gpu-0-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-1g5gb-5 {<<: *size-1g5gb, memory-slice-5: *one}}]
    - name: gpu-0-mig-1g5gb-6
      attributes: *gpu-0-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-1g5gb-6 {<<: *size-1g5gb, memory-slice-6: *one}}]
    - name: gpu-0-mig-2g10gb-0
      attributes: &gpu-0-2g10gb {<<: *gpu-0, profile: {string: 2g.10gb}}
      capacity: &size-2g10gb {memory: {value: 9856Mi}, multiprocessors: {value: "28"}}
      consumesCounters: [{counterSet: gpu-0, counters: &draw-2g10gb-0 {<<: *size-2g10gb, memory-slice-0: *one, memory-slice-1: *one}}]
    - name: gpu-0-mig-2g10gb-2
      attributes: *gpu-0-2g10gb
      capacity: *size-2g10gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-2g10gb-2 {<<: *size-2g10gb, memory-slice-2: *one, memory-slice-3: *one}}]
    - name: gpu-0-mig-2g10gb-4
      attributes: *gpu-0-2g10gb
      capacity: *size-2g10gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-2g10gb-4 {<<: *size-2g10gb, memory-slice-4: *one, memory-slice-5: *one}}]
    - name: gpu-0-mig-3g20gb-0
      attributes: &gpu-0-3g20gb {<<: *gpu-0, profile: {string: 3g.20gb}}
      capacity: &size-3g20gb {memory: {value: 19968Mi}, multiprocessors: {value: "42"}}
      consumesCounters: [{counterSet: gpu-0, counters: &draw-3g20gb-0 {<<: *size-3g20gb, memory-slice-0: *one, memory-slice-1: *one, memory-slice-2: *one, memory-slice-3: *one}}]
    - name: gpu-0-mig-3g20gb-4
      attributes: *gpu-0-3g20gb
      capacity: *size-3g20gb
      consumesCounters: [{counterSet: gpu-0, counters: &draw-3g20gb-4 {<<: *size-3g20gb, memory-slice-4: *one, memory-slice-5: *one, memory-slice-6: *one, memory-slice-7: *one}}]
    - name: gpu-0-mig-4g20gb-0
      attributes: {<<: *gpu-0, profile: {string: 4g.20gb}}
      capacity: &size-4g20gb {memory: {value: 19968Mi}, multiprocessors: {value: "56"}}
      consumesCounters: [{counterSet: gpu-0, counters: &draw-4g20gb-0 {<<: *size-4g20gb, memory-slice-0: *one, memory-slice-1: *one, memory-slice-2: *one, memory-slice-3: *one}}]
    - name: gpu-0-mig-7g40gb-0
      attributes: {<<: *gpu-0, profile: {string: 7g.40gb}}
      capacity: &size-7g40gb {memory: {value: 40192Mi}, multiprocessors: {value: "98"}}
      consumesCounters: [{counterSet: gpu-0, counters: *whole-card}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: a100-mig-a-gpu.nvidia.com-gpu-1}
  spec:
    driver: gpu.nvidia.com
    nodeName: a100-mig-a
    pool: {name: a100-mig-a, generation: 1, resourceSliceCount: 3}
    devices:
    - name: gpu-1-mig-1g5gb-0
      attributes: &gpu-1-1g5gb
        <<: &gpu-1
          type: {string: mig}
          productName: {string: NVIDIA A100-SXM4-40GB}
          parentUUID: {string: GPU-fc891b4a-6a50-4f4d-b4d6-6a3a47469a4d}
          resource.kubernetes.io/pciBusID: {string: "0000:94:00.0"}
          resource.kubernetes.io/pcieRoot: {string: "pci0000:90"}
        profile: {string: 1g.5gb}
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-1g5gb-0}]
    - name: gpu-1-mig-1g5gb-1
      attributes: *gpu-1-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-1g5gb-1}]
    - name: gpu-1-mig-1g5gb-2
      attributes: *gpu-1-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-1g5gb-2}]
    - name: gpu-1-mig-1g5gb-3
      attributes: *gpu-1-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-1g5gb-3}]
    - name: gpu-1-mig-1g5gb-4
      attributes: *gpu-1-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-1g5gb-4}]
    - name: gpu-1-mig-1g5gb-5
      attributes: *gpu-1-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-1g5gb-5}]
    - name: gpu-1-mig-1g5gb-6
      attributes: *gpu-1-1g5gb
      capacity: *size-1g5gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-1g5gb-6}]
    - name: gpu-1-mig-2g10gb-0
      attributes: &gpu-1-2g10gb {<<: *gpu-1, profile: {string: 2g.10gb}}
      capacity: *size-2g10gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-2g10gb-0}]
    - name: gpu-1-mig-2g10gb-2
      attributes: *gpu-1-2g10gb
      capacity: *size-2g10gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-2g10gb-2}]
    - name: gpu-1-mig-2g10gb-4
      attributes: *gpu-1-2g10gb
      capacity: *size-2g10gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-2g10gb-4}]
    - name: gpu-1-mig-3g20gb-0
      attributes: &gpu-1-3g20gb {<<: *gpu-1, profile: {string: 3g.20gb}}
      capacity: *size-3g20gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-3g20gb-0}]
    - name: gpu-1-mig-3g20gb-4
      attributes: *gpu-1-3g20gb
      capacity: *size-3g20gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-3g20gb-4}]
    - name: gpu-1-mig-4g20gb-0
      attributes: {<<: *gpu-1, profile: {string: 4g.20gb}}
      capacity: *size-4g20gb
      consumesCounters: [{counterSet: gpu-1, counters: *draw-4g20gb-0}]
    - name: gpu-1-mig-7g40gb-0
      attributes: {<<: *gpu-1, profile: {string: 7g.40gb}}
      capacity: *size-7g40gb
      consumesCounters: [{counterSet: gpu-1, counters: *whole-card}]

# Running.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: jupyter-0}
  spec:
    nodeName: a100-mig-a
    containers: [{name: main, image: jupyter, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: jupyter-0}]
  status: {phase: Running, startTime: "2026-11-02T09:09:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: jupyter-0}
  spec:
    devices:
      requests:
      - name: mig
        exactly:
          deviceClassName: mig.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].profile == '1g.5gb'"}}]
  status:
    reservedFor: [{resource: pods, name: jupyter-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a100-mig-a]}]}]}
      devices:
        results:
        - {request: mig, driver: gpu.nvidia.com, pool: a100-mig-a, device: gpu-0-mig-1g5gb-0}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: rerank-0}
  spec:
    nodeName: a100-mig-a
    containers: [{name: main, image: rerank, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: rerank-0}]
  status: {phase: Running, startTime: "2026-11-02T09:10:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: serving, name: rerank-0}
  spec:
    devices:
      requests:
      - name: mig
        exactly:
          deviceClassName: mig.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].profile == '3g.20gb'"}}]
  status:
    reservedFor: [{resource: pods, name: rerank-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a100-mig-a]}]}]}
      devices:
        results:
        - {request: mig, driver: gpu.nvidia.com, pool: a100-mig-a, device: gpu-0-mig-3g20gb-4}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: jupyter-1}
  spec:
    nodeName: a100-mig-a
    containers: [{name: main, image: jupyter, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: jupyter-1}]
  status: {phase: Running, startTime: "2026-11-02T09:11:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: jupyter-1}
  spec:
    devices:
      requests:
      - name: mig
        exactly:
          deviceClassName: mig.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].profile == '1g.5gb'"}}]
  status:
    reservedFor: [{resource: pods, name: jupyter-1}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a100-mig-a]}]}]}
      devices:
        results:
        - {request: mig, driver: gpu.nvidia.com, pool: a100-mig-a, device: gpu-1-mig-1g5gb-2}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: embed-0}
  spec:
    nodeName: a100-mig-a
    containers: [{name: main, image: embed, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: embed-0}]
  status: {phase: Running, startTime: "2026-11-02T09:12:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: serving, name: embed-0}
  spec:
    devices:
      requests:
      - name: mig
        exactly:
          deviceClassName: mig.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].profile == '2g.10gb'"}}]
  status:
    reservedFor: [{resource: pods, name: embed-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a100-mig-a]}]}]}
      devices:
        results:
        - {request: mig, driver: gpu.nvidia.com, pool: a100-mig-a, device: gpu-1-mig-2g10gb-4}

# Pending: nobody holds a 7g.40gb partition, but smaller ones have drawn on both cards.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: whole-a100}
  spec:
    containers: [{name: main, image: whole-a, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: whole-a100}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: serving, name: whole-a100}
  spec:
    devices:
      requests:
      - name: mig
        exactly:
          deviceClassName: mig.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].profile == '7g.40gb'"}}]

# These fit.
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {namespace: serving, name: speech}
  spec:
    replicas: 2
    selector: {matchLabels: {app: speech}}
    serviceName: speech
    template:
      metadata: {labels: {app: speech}}
      spec:
        containers: [{name: main, image: speech, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
        resourceClaims: [{name: devices, resourceClaimTemplateName: mig-2g}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {namespace: serving, name: mig-2g}
  spec:
    spec:
      devices:
        requests:
        - name: mig
          exactly:
            deviceClassName: mig.nvidia.com
            selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].profile == '2g.10gb'"}}]
