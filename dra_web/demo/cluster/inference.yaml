# An inference node with four L4s, one of them tainted after a hardware fault.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: l4-a
    labels:
      kubernetes.io/hostname: l4-a
      node.kubernetes.io/instance-type: l4
      topology.kubernetes.io/zone: west-a
      topology.example.com/block: block-1
      topology.example.com/rack: rack-2
  status:
    capacity: {cpu: "32", memory: 192Gi, pods: "110"}
    allocatable: {cpu: "32", memory: 188Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: l4-a-gpu.nvidia.com}
  spec:
    driver: gpu.nvidia.com
    nodeName: l4-a
    pool: {name: l4-a, generation: 1, resourceSliceCount: 1}
    devices:
    - name: gpu-0
      capacity: {memory: {value: 23034Mi}}
      attributes:
        <<: &l4 {type: {string: gpu}, productName: {string: NVIDIA L4}, architecture: {string: Ada Lovelace}}
        resource.kubernetes.io/pciBusID: {string: "0000:14:00.0"}
        resource.kubernetes.io/pcieRoot: {string: "pci0000:10"}
    - name: gpu-1
      capacity: {memory: {value: 23034Mi}}
      attributes: {<<: *l4, resource.kubernetes.io/pciBusID: {string: "0000:15:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:10"}}
    - name: gpu-2
      capacity: {memory: {value: 23034Mi}}
      attributes: {<<: *l4, resource.kubernetes.io/pciBusID: {string: "0000:94:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:90"}}
    - name: gpu-3
      capacity: {memory: {value: 23034Mi}}
      attributes: {<<: *l4, resource.kubernetes.io/pciBusID: {string: "0000:95:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:90"}}
      taints: [{key: gpu.nvidia.com/xid, value: "79", effect: NoSchedule}]

# Running. Two pods share one claim.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: transcode-0}
  spec:
    nodeName: l4-a
    containers: [{name: main, image: transcode, resources: {requests: {cpu: "6", memory: 24Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: transcode-0}]
  status: {phase: Running, startTime: "2026-11-02T09:13:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: serving, name: transcode-0}
  spec: &one-l4
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].productName == 'NVIDIA L4'"}}]
  status:
    reservedFor: [{resource: pods, name: transcode-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [l4-a]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: l4-a, device: gpu-0}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: ocr-0}
  spec:
    nodeName: l4-a
    containers: [{name: main, image: ocr, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: ocr-0}]
  status: {phase: Running, startTime: "2026-11-02T09:14:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: serving, name: ocr-0}
  spec: *one-l4
  status:
    reservedFor: [{resource: pods, name: ocr-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [l4-a]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: l4-a, device: gpu-2}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: thumbnails-0}
  spec:
    nodeName: l4-a
    containers: [{name: main, image: thumbnails, resources: {requests: {cpu: "2", memory: 8Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: thumbnails}]
  status: {phase: Running, startTime: "2026-11-02T09:15:00Z"}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: thumbnails-1}
  spec:
    nodeName: l4-a
    containers: [{name: main, image: thumbnails, resources: {requests: {cpu: "2", memory: 8Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: thumbnails}]
  status: {phase: Running, startTime: "2026-11-02T09:16:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: serving, name: thumbnails}
  spec: *one-l4
  status:
    reservedFor: [{resource: pods, name: thumbnails-0}, {resource: pods, name: thumbnails-1}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [l4-a]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: l4-a, device: gpu-1}

# Pending: the only L4 that nobody holds is the tainted one.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: transcode-1}
  spec:
    containers: [{name: main, image: transcode, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: transcode-1}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: serving, name: transcode-1}
  spec: *one-l4

# Fits, on its second choice.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: serving, name: classify-0}
  spec:
    containers: [{name: main, image: classify, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: classify-0}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: serving, name: classify-0}
  spec:
    devices:
      requests:
      - name: accelerator
        firstAvailable:
        - name: l4
          deviceClassName: gpu.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].productName == 'NVIDIA L4'"}}]
        - name: mig
          deviceClassName: mig.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].profile == '1g.5gb'"}}]
