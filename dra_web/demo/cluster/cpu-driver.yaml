# Nodes whose CPUs are DRA devices. They have no topology file: their maps are built from these slices.
apiVersion: v1
kind: List
items:
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: dra.cpu}
  spec:
    selectors: [{cel: {expression: "device.driver == 'dra.cpu'"}}]

- apiVersion: v1
  kind: Node
  metadata:
    name: batch-a
    labels:
      kubernetes.io/hostname: batch-a
      node.kubernetes.io/instance-type: batch
      topology.kubernetes.io/zone: west-b
      topology.example.com/block: block-2
      topology.example.com/rack: rack-3
  status:
    capacity: {cpu: "32", memory: 128Gi, pods: "110"}
    allocatable: {cpu: "32", memory: 124Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: batch-a-dra.cpu}
  spec:
    driver: dra.cpu
    nodeName: batch-a
    pool: {name: batch-a, generation: 1, resourceSliceCount: 1}
    devices: &cpus
    - name: cpudev000
      attributes:
        <<: &socket-0 {socketID: {int: 0}, numaNodeID: {int: 0}, cacheL3ID: {int: 0}, smtEnabled: {bool: true}}
        cpuID: {int: 0}
        coreID: {int: 0}
    - {name: cpudev001, attributes: {<<: *socket-0, cpuID: {int: 16}, coreID: {int: 0}}}
    - {name: cpudev002, attributes: {<<: *socket-0, cpuID: {int: 1}, coreID: {int: 1}}}
    - {name: cpudev003, attributes: {<<: *socket-0, cpuID: {int: 17}, coreID: {int: 1}}}
    - {name: cpudev004, attributes: {<<: *socket-0, cpuID: {int: 2}, coreID: {int: 2}}}
    - {name: cpudev005, attributes: {<<: *socket-0, cpuID: {int: 18}, coreID: {int: 2}}}
    - {name: cpudev006, attributes: {<<: *socket-0, cpuID: {int: 3}, coreID: {int: 3}}}
    - {name: cpudev007, attributes: {<<: *socket-0, cpuID: {int: 19}, coreID: {int: 3}}}
    - {name: cpudev008, attributes: {<<: *socket-0, cpuID: {int: 4}, coreID: {int: 4}}}
    - {name: cpudev009, attributes: {<<: *socket-0, cpuID: {int: 20}, coreID: {int: 4}}}
    - {name: cpudev010, attributes: {<<: *socket-0, cpuID: {int: 5}, coreID: {int: 5}}}
    - {name: cpudev011, attributes: {<<: *socket-0, cpuID: {int: 21}, coreID: {int: 5}}}
    - {name: cpudev012, attributes: {<<: *socket-0, cpuID: {int: 6}, coreID: {int: 6}}}
    - {name: cpudev013, attributes: {<<: *socket-0, cpuID: {int: 22}, coreID: {int: 6}}}
    - {name: cpudev014, attributes: {<<: *socket-0, cpuID: {int: 7}, coreID: {int: 7}}}
    - {name: cpudev015, attributes: {<<: *socket-0, cpuID: {int: 23}, coreID: {int: 7}}}
    - name: cpudev016
      attributes:
        <<: &socket-1 {socketID: {int: 1}, numaNodeID: {int: 1}, cacheL3ID: {int: 1}, smtEnabled: {bool: true}}
        cpuID: {int: 8}
        coreID: {int: 8}
    - {name: cpudev017, attributes: {<<: *socket-1, cpuID: {int: 24}, coreID: {int: 8}}}
    - {name: cpudev018, attributes: {<<: *socket-1, cpuID: {int: 9}, coreID: {int: 9}}}
    - {name: cpudev019, attributes: {<<: *socket-1, cpuID: {int: 25}, coreID: {int: 9}}}
    - {name: cpudev020, attributes: {<<: *socket-1, cpuID: {int: 10}, coreID: {int: 10}}}
    - {name: cpudev021, attributes: {<<: *socket-1, cpuID: {int: 26}, coreID: {int: 10}}}
    - {name: cpudev022, attributes: {<<: *socket-1, cpuID: {int: 11}, coreID: {int: 11}}}
    - {name: cpudev023, attributes: {<<: *socket-1, cpuID: {int: 27}, coreID: {int: 11}}}
    - {name: cpudev024, attributes: {<<: *socket-1, cpuID: {int: 12}, coreID: {int: 12}}}
    - {name: cpudev025, attributes: {<<: *socket-1, cpuID: {int: 28}, coreID: {int: 12}}}
    - {name: cpudev026, attributes: {<<: *socket-1, cpuID: {int: 13}, coreID: {int: 13}}}
    - {name: cpudev027, attributes: {<<: *socket-1, cpuID: {int: 29}, coreID: {int: 13}}}
    - {name: cpudev028, attributes: {<<: *socket-1, cpuID: {int: 14}, coreID: {int: 14}}}
    - {name: cpudev029, attributes: {<<: *socket-1, cpuID: {int: 30}, coreID: {int: 14}}}
    - {name: cpudev030, attributes: {<<: *socket-1, cpuID: {int: 15}, coreID: {int: 15}}}
    - {name: cpudev031, attributes: {<<: *socket-1, cpuID: {int: 31}, coreID: {int: 15}}}

# Cordoned.
- apiVersion: v1
  kind: Node
  metadata:
    name: batch-b
    labels:
      kubernetes.io/hostname: batch-b
      node.kubernetes.io/instance-type: batch
      topology.kubernetes.io/zone: west-b
      topology.example.com/block: block-2
      topology.example.com/rack: rack-3
  spec: {unschedulable: true}
  status:
    capacity: {cpu: "32", memory: 128Gi, pods: "110"}
    allocatable: {cpu: "32", memory: 124Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: batch-b-dra.cpu}
  spec:
    driver: dra.cpu
    nodeName: batch-b
    pool: {name: batch-b, generation: 1, resourceSliceCount: 1}
    devices: *cpus

# Running.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: batch, name: etl-0}
  spec:
    nodeName: batch-a
    containers: [{name: main, image: etl, resources: {requests: {cpu: "8", memory: 32Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: etl-0}]
  status: {phase: Running, startTime: "2026-11-02T09:17:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: batch, name: etl-0}
  spec:
    devices:
      requests:
      - {name: cpus, exactly: {deviceClassName: dra.cpu, count: 8}}
      constraints: [{matchAttribute: dra.cpu/numaNodeID}]
  status:
    reservedFor: [{resource: pods, name: etl-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [batch-a]}]}]}
      devices:
        results:
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev000}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev001}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev002}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev003}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev004}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev005}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev006}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev007}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: batch, name: cache-0}
  spec:
    nodeName: batch-a
    containers: [{name: main, image: cache, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: cache-0}]
  status: {phase: Running, startTime: "2026-11-02T09:18:00Z"}
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: batch, name: cache-0}
  spec:
    devices:
      requests:
      - {name: cpus, exactly: {deviceClassName: dra.cpu, count: 4}}
      constraints: [{matchAttribute: dra.cpu/numaNodeID}]
  status:
    reservedFor: [{resource: pods, name: cache-0}]
    allocation:
      nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [batch-a]}]}]}
      devices:
        results:
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev008}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev009}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev010}
        - {request: cpus, driver: dra.cpu, pool: batch-a, device: cpudev011}

# Fits, on the second NUMA node.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: batch, name: etl-1}
  spec:
    containers: [{name: main, image: etl, resources: {requests: {cpu: "8", memory: 32Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: etl-1}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: batch, name: etl-1}
  spec:
    devices:
      requests:
      - {name: cpus, exactly: {deviceClassName: dra.cpu, count: 8}}
      constraints: [{matchAttribute: dra.cpu/numaNodeID}]
