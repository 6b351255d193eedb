# A node whose four A10s are shared out by HAMi, which keeps its state in annotations.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: a10-shared-a
    labels:
      kubernetes.io/hostname: a10-shared-a
      node.kubernetes.io/instance-type: a10
      topology.kubernetes.io/zone: west-a
      topology.example.com/block: block-1
      topology.example.com/rack: rack-2
    annotations:
      hami.io/node-nvidia-register: >-
        [{"id": "GPU-a10-0", "index": 0, "type": "NVIDIA A10", "count": 10, "devmem": 23028, "devcore": 100, "numa": 0, "mode": "hami-core", "health": true},
         {"id": "GPU-a10-1", "index": 1, "type": "NVIDIA A10", "count": 10, "devmem": 23028, "devcore": 100, "numa": 0, "mode": "hami-core", "health": true},
         {"id": "GPU-a10-2", "index": 2, "type": "NVIDIA A10", "count": 10, "devmem": 23028, "devcore": 100, "numa": 1, "mode": "hami-core", "health": true},
         {"id": "GPU-a10-3", "index": 3, "type": "NVIDIA A10", "count": 10, "devmem": 23028, "devcore": 100, "numa": 1, "mode": "hami-core", "health": true}]
  status:
    capacity: {cpu: "32", memory: 128Gi, pods: "110", nvidia.com/gpu: "40"}
    allocatable: {cpu: "32", memory: 124Gi, pods: "110", nvidia.com/gpu: "40"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}

# Running.
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: research
    name: notebook-0
    annotations: {hami.io/vgpu-node: a10-shared-a, hami.io/vgpu-devices-allocated: "GPU-a10-0,NVIDIA,8000,30:;"}
  spec:
    nodeName: a10-shared-a
    schedulerName: hami-scheduler
    containers:
    - name: main
      image: notebook
      resources: {limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1", nvidia.com/gpumem: "8000", nvidia.com/gpucores: "30"}}
  status: {phase: Running, startTime: "2026-11-02T09:20:00Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: research
    name: notebook-1
    annotations: {hami.io/vgpu-node: a10-shared-a, hami.io/vgpu-devices-allocated: "GPU-a10-0,NVIDIA,6000,20:;"}
  spec:
    nodeName: a10-shared-a
    schedulerName: hami-scheduler
    containers:
    - name: main
      image: notebook
      resources: {limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1", nvidia.com/gpumem: "6000", nvidia.com/gpucores: "20"}}
  status: {phase: Running, startTime: "2026-11-02T09:20:00Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: research
    name: embed-0
    annotations: {hami.io/vgpu-node: a10-shared-a, hami.io/vgpu-devices-allocated: "GPU-a10-1,NVIDIA,12000,40:;"}
  spec:
    nodeName: a10-shared-a
    schedulerName: hami-scheduler
    containers:
    - name: main
      image: embed
      resources: {limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1", nvidia.com/gpumem: "12000", nvidia.com/gpucores: "40"}}
  status: {phase: Running, startTime: "2026-11-02T09:21:00Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: research
    name: rerank-0
    annotations: {hami.io/vgpu-node: a10-shared-a, hami.io/vgpu-devices-allocated: "GPU-a10-2,NVIDIA,10000,25:;"}
  spec:
    nodeName: a10-shared-a
    schedulerName: hami-scheduler
    containers:
    - name: main
      image: rerank
      resources: {limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1", nvidia.com/gpumem: "10000", nvidia.com/gpucores: "25"}}
  status: {phase: Running, startTime: "2026-11-02T09:22:00Z"}
- apiVersion: v1
  kind: Pod
  metadata:
    namespace: research
    name: finetune-0
    annotations: {hami.io/vgpu-node: a10-shared-a, hami.io/vgpu-devices-allocated: "GPU-a10-3,NVIDIA,23028,100:;"}
  spec:
    nodeName: a10-shared-a
    schedulerName: hami-scheduler
    containers:
    - name: main
      image: finetune
      resources: {limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1", nvidia.com/gpumem: "23028", nvidia.com/gpucores: "100"}}
  status: {phase: Running, startTime: "2026-11-02T09:23:00Z"}

# Waiting. This one fits.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: notebook-2}
  spec:
    schedulerName: hami-scheduler
    containers:
    - name: main
      image: notebook
      resources: {limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1", nvidia.com/gpumem: "4000", nvidia.com/gpucores: "10"}}

# There are 35 free slots and 33,084 MiB of free memory, but no card has 16,000.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: summarise-0}
  spec:
    schedulerName: hami-scheduler
    containers:
    - name: main
      image: summarise
      resources: {limits: {cpu: "2", memory: 8Gi, nvidia.com/gpu: "1", nvidia.com/gpumem: "16000", nvidia.com/gpucores: "30"}}
