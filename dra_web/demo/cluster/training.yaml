# Two 8-GPU training nodes. Each PCIe root has two H100s and two RDMA NICs, and kubelet pins CPUs.
apiVersion: v1
kind: List
items:
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: gpu.nvidia.com}
  spec:
    selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'"}}]
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: dranet}
  spec:
    selectors: [{cel: {expression: "device.driver == 'dra.net'"}}]

- apiVersion: v1
  kind: Node
  metadata:
    name: h100-a
    labels:
      kubernetes.io/hostname: h100-a
      node.kubernetes.io/instance-type: h100
      topology.kubernetes.io/zone: west-a
      topology.example.com/block: block-1
      topology.example.com/rack: rack-1
  status:
    capacity: {cpu: "96", memory: 2048Gi, pods: "110"}
    allocatable: {cpu: "92", memory: 2044Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: h100-a-gpu.nvidia.com}
  spec:
    driver: gpu.nvidia.com
    nodeName: h100-a
    pool: {name: h100-a, generation: 1, resourceSliceCount: 1}
    devices: &h100-gpus
    - name: gpu-0
      capacity: {memory: {value: 81559Mi}}
      attributes:
        <<: &h100 {type: {string: gpu}, productName: {string: NVIDIA H100 80GB HBM3}, architecture: {string: Hopper}}
        resource.kubernetes.io/pciBusID: {string: "0000:14:00.0"}
        resource.kubernetes.io/pcieRoot: {string: "pci0000:10"}
    - name: gpu-1
      capacity: {memory: {value: 81559Mi}}
      attributes: {<<: *h100, resource.kubernetes.io/pciBusID: {string: "0000:15:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:10"}}
    - name: gpu-2
      capacity: {memory: {value: 81559Mi}}
      attributes: {<<: *h100, resource.kubernetes.io/pciBusID: {string: "0000:44:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:40"}}
    - name: gpu-3
      capacity: {memory: {value: 81559Mi}}
      attributes: {<<: *h100, resource.kubernetes.io/pciBusID: {string: "0000:45:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:40"}}
    - name: gpu-4
      capacity: {memory: {value: 81559Mi}}
      attributes: {<<: *h100, resource.kubernetes.io/pciBusID: {string: "0000:94:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:90"}}
    - name: gpu-5
      capacity: {memory: {value: 81559Mi}}
      attributes: {<<: *h100, resource.kubernetes.io/pciBusID: {string: "0000:95:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:90"}}
    - name: gpu-6
      capacity: {memory: {value: 81559Mi}}
      attributes: {<<: *h100, resource.kubernetes.io/pciBusID: {string: "0000:c4:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:c0"}}
    - name: gpu-7
      capacity: {memory: {value: 81559Mi}}
      attributes: {<<: *h100, resource.kubernetes.io/pciBusID: {string: "0000:c5:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:c0"}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: h100-a-dra.net}
  spec:
    driver: dra.net
    nodeName: h100-a
    pool: {name: h100-a, generation: 1, resourceSliceCount: 1}
    devices: &h100-nics
    - name: rdma0
      attributes:
        <<: &connectx {pciVendor: {string: Mellanox Technologies}, pciDevice: {string: ConnectX-7}, rdma: {bool: true}}
        ifName: {string: rdma0}
        numaNode: {int: 0}
        pciAddress: {string: "0000:18:00.0"}
        resource.kubernetes.io/pcieRoot: {string: "pci0000:10"}
    - name: rdma1
      attributes: {<<: *connectx, ifName: {string: rdma1}, numaNode: {int: 0}, pciAddress: {string: "0000:19:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:10"}}
    - name: rdma2
      attributes: {<<: *connectx, ifName: {string: rdma2}, numaNode: {int: 0}, pciAddress: {string: "0000:48:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:40"}}
    - name: rdma3
      attributes: {<<: *connectx, ifName: {string: rdma3}, numaNode: {int: 0}, pciAddress: {string: "0000:49:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:40"}}
    - name: rdma4
      attributes: {<<: *connectx, ifName: {string: rdma4}, numaNode: {int: 1}, pciAddress: {string: "0000:98:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:90"}}
    - name: rdma5
      attributes: {<<: *connectx, ifName: {string: rdma5}, numaNode: {int: 1}, pciAddress: {string: "0000:99:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:90"}}
    - name: rdma6
      attributes: {<<: *connectx, ifName: {string: rdma6}, numaNode: {int: 1}, pciAddress: {string: "0000:c8:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:c0"}}
    - name: rdma7
      attributes: {<<: *connectx, ifName: {string: rdma7}, numaNode: {int: 1}, pciAddress: {string: "0000:c9:00.0"}, resource.kubernetes.io/pcieRoot: {string: "pci0000:c0"}}

- apiVersion: v1
  kind: Node
  metadata:
    name: h100-b
    labels:
      kubernetes.io/hostname: h100-b
      node.kubernetes.io/instance-type: h100
      topology.kubernetes.io/zone: west-a
      topology.example.com/block: block-1
      topology.example.com/rack: rack-1
  status:
    capacity: {cpu: "96", memory: 2048Gi, pods: "110"}
    allocatable: {cpu: "92", memory: 2044Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: h100-b-gpu.nvidia.com}
  spec:
    driver: gpu.nvidia.com
    nodeName: h100-b
    pool: {name: h100-b, generation: 1, resourceSliceCount: 1}
    devices: *h100-gpus
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: h100-b-dra.net}
  spec:
    driver: dra.net
    nodeName: h100-b
    pool: {name: h100-b, generation: 1, resourceSliceCount: 1}
    devices: *h100-nics

# Running. h100-a is left with one free GPU under each root, and h100-b with one in all.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: vision-0}
  spec:
    nodeName: h100-a
    containers: [{name: main, image: vision, resources: {limits: {cpu: "16", memory: 128Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: vision-0}]
  status: {phase: Running, startTime: "2026-11-02T09:01:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: vision-0}
  spec: &one-pair
    devices:
      requests:
      - {name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}
      - {name: nic, exactly: {deviceClassName: dranet}}
      constraints: [{matchAttribute: resource.kubernetes.io/pcieRoot}]
  status:
    reservedFor: [{resource: pods, name: vision-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [h100-a]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-a, device: gpu-0}
        - {request: nic, driver: dra.net, pool: h100-a, device: rdma0}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: vision-1}
  spec:
    nodeName: h100-a
    containers: [{name: main, image: vision, resources: {limits: {cpu: "16", memory: 128Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: vision-1}]
  status: {phase: Running, startTime: "2026-11-02T09:02:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: vision-1}
  spec: *one-pair
  status:
    reservedFor: [{resource: pods, name: vision-1}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [h100-a]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-a, device: gpu-2}
        - {request: nic, driver: dra.net, pool: h100-a, device: rdma2}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: vision-2}
  spec:
    nodeName: h100-a
    containers: [{name: main, image: vision, resources: {limits: {cpu: "8", memory: 128Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: vision-2}]
  status: {phase: Running, startTime: "2026-11-02T09:03:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: vision-2}
  spec: *one-pair
  status:
    reservedFor: [{resource: pods, name: vision-2}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [h100-a]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-a, device: gpu-4}
        - {request: nic, driver: dra.net, pool: h100-a, device: rdma4}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: vision-3}
  spec:
    nodeName: h100-a
    containers: [{name: main, image: vision, resources: {limits: {cpu: "8", memory: 128Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: vision-3}]
  status: {phase: Running, startTime: "2026-11-02T09:04:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: vision-3}
  spec: *one-pair
  status:
    reservedFor: [{resource: pods, name: vision-3}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [h100-a]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-a, device: gpu-6}
        - {request: nic, driver: dra.net, pool: h100-a, device: rdma6}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: llm-0}
  spec:
    nodeName: h100-b
    containers: [{name: main, image: llm, resources: {limits: {cpu: "20", memory: 384Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: llm-0}]
  status: {phase: Running, startTime: "2026-11-02T09:05:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: llm-0}
  spec: &two-pairs
    devices:
      requests:
      - {name: gpu, exactly: {deviceClassName: gpu.nvidia.com, count: 2}}
      - {name: nic, exactly: {deviceClassName: dranet, count: 2}}
      constraints: [{matchAttribute: resource.kubernetes.io/pcieRoot}]
  status:
    reservedFor: [{resource: pods, name: llm-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [h100-b]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-b, device: gpu-0}
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-b, device: gpu-1}
        - {request: nic, driver: dra.net, pool: h100-b, device: rdma0}
        - {request: nic, driver: dra.net, pool: h100-b, device: rdma1}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: llm-1}
  spec:
    nodeName: h100-b
    containers: [{name: main, image: llm, resources: {limits: {cpu: "20", memory: 384Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: llm-1}]
  status: {phase: Running, startTime: "2026-11-02T09:06:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: llm-1}
  spec: *two-pairs
  status:
    reservedFor: [{resource: pods, name: llm-1}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [h100-b]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-b, device: gpu-2}
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-b, device: gpu-3}
        - {request: nic, driver: dra.net, pool: h100-b, device: rdma2}
        - {request: nic, driver: dra.net, pool: h100-b, device: rdma3}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: llm-2}
  spec:
    nodeName: h100-b
    containers: [{name: main, image: llm, resources: {limits: {cpu: "20", memory: 384Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: llm-2}]
  status: {phase: Running, startTime: "2026-11-02T09:07:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: llm-2}
  spec: *two-pairs
  status:
    reservedFor: [{resource: pods, name: llm-2}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [h100-b]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-b, device: gpu-4}
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-b, device: gpu-5}
        - {request: nic, driver: dra.net, pool: h100-b, device: rdma4}
        - {request: nic, driver: dra.net, pool: h100-b, device: rdma5}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: eval-0}
  spec:
    nodeName: h100-b
    containers: [{name: main, image: eval, resources: {limits: {cpu: "20", memory: 128Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: eval-0}]
  status: {phase: Running, startTime: "2026-11-02T09:08:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: eval-0}
  spec: *one-pair
  status:
    reservedFor: [{resource: pods, name: eval-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [h100-b]}]}]}
      devices:
        results:
        - {request: gpu, driver: gpu.nvidia.com, pool: h100-b, device: gpu-6}
        - {request: nic, driver: dra.net, pool: h100-b, device: rdma6}

# Pending: five H100s are free, but not on one node.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: six-gpus}
  spec:
    containers: [{name: main, image: six-gpus, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: six-gpus}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: six-gpus}
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.nvidia.com
          count: 6
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].productName == 'NVIDIA H100 80GB HBM3'"}}]

# Pending: enough H100s are free, but no two under one PCIe root.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: pair-one-root}
  spec:
    containers: [{name: main, image: pair-one-root, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: pair-one-root}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: pair-one-root}
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.nvidia.com
          count: 2
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].productName == 'NVIDIA H100 80GB HBM3'"}}]
      constraints: [{matchAttribute: resource.kubernetes.io/pcieRoot}]

# Pending: no NUMA node has three free NICs.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: nics-one-numa}
  spec:
    containers: [{name: main, image: nics-one-numa, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: nics-one-numa}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: nics-one-numa}
  spec:
    devices:
      requests:
      - {name: nic, exactly: {deviceClassName: dranet, count: 3}}
      constraints: [{matchAttribute: dra.net/numaNode}]

# These fit, each with a GPU, the NIC beside it and pinned CPUs.
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {namespace: research, name: lora}
  spec:
    replicas: 3
    selector: {matchLabels: {app: lora}}
    serviceName: lora
    template:
      metadata: {labels: {app: lora}}
      spec:
        containers: [{name: main, image: lora, resources: {limits: {cpu: "10", memory: 128Gi}, claims: [{name: devices}]}}]
        resourceClaims: [{name: devices, resourceClaimTemplateName: gpu-with-nic}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {namespace: research, name: gpu-with-nic}
  spec:
    spec:
      devices:
        requests:
        - {name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}
        - {name: nic, exactly: {deviceClassName: dranet}}
        constraints: [{matchAttribute: resource.kubernetes.io/pcieRoot}]
