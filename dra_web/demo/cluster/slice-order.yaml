# A workstation whose driver lists large and small GPUs in PCI order. The two previews come first and take a large card
# and a small one, so one render finds no large card. With --order smallest-fit all four pods run.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: mixed-a
    labels:
      kubernetes.io/hostname: mixed-a
      node.kubernetes.io/instance-type: mixed
      topology.kubernetes.io/zone: west-a
      topology.example.com/block: block-1
      topology.example.com/rack: rack-2
  spec:
    taints: [{key: team, value: studio, effect: NoSchedule}]
  status:
    capacity: {cpu: "32", memory: 256Gi, pods: "110"}
    allocatable: {cpu: "32", memory: 252Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.36.3}
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: gpu.example.com}
  spec:
    selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: mixed-a-gpu.example.com}
  spec:
    driver: gpu.example.com
    nodeName: mixed-a
    pool: {name: mixed-a, generation: 1, resourceSliceCount: 1}
    devices:
    - {name: gpu-0, capacity: {memory: {value: 48Gi}}, attributes: {model: {string: Studio GPU}, numaNode: {int: 0}}}
    - {name: gpu-1, capacity: {memory: {value: 16Gi}}, attributes: {model: {string: Studio GPU}, numaNode: {int: 0}}}
    - {name: gpu-2, capacity: {memory: {value: 48Gi}}, attributes: {model: {string: Studio GPU}, numaNode: {int: 1}}}
    - {name: gpu-3, capacity: {memory: {value: 16Gi}}, attributes: {model: {string: Studio GPU}, numaNode: {int: 1}}}

- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {namespace: studio, name: preview}
  spec:
    spec:
      devices:
        requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.example.com
            selectors:
            - cel: {expression: "device.capacity['gpu.example.com'].memory.compareTo(quantity('8Gi')) >= 0"}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: studio, name: preview-0}
  spec: &preview
    tolerations: [{key: team, value: studio, effect: NoSchedule}]
    containers: [{name: main, image: preview, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: gpu}]}}]
    resourceClaims: [{name: gpu, resourceClaimTemplateName: preview}]
- {apiVersion: v1, kind: Pod, metadata: {namespace: studio, name: preview-1}, spec: *preview}

- apiVersion: resource.k8s.io/v1
  kind: ResourceClaimTemplate
  metadata: {namespace: studio, name: render}
  spec:
    spec:
      devices:
        requests:
        - name: gpu
          exactly:
            deviceClassName: gpu.example.com
            selectors:
            - cel: {expression: "device.capacity['gpu.example.com'].memory.compareTo(quantity('40Gi')) >= 0"}
- apiVersion: v1
  kind: Pod
  metadata: {namespace: studio, name: render-0}
  spec: &render
    tolerations: [{key: team, value: studio, effect: NoSchedule}]
    containers: [{name: main, image: render, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: gpu}]}}]
    resourceClaims: [{name: gpu, resourceClaimTemplateName: render}]
- {apiVersion: v1, kind: Pod, metadata: {namespace: studio, name: render-1}, spec: *render}
