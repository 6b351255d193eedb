# Pods that no amount of free hardware would help.
apiVersion: v1
kind: List
items:
# The driver publishes productName, with a capital N.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: selector-typo}
  spec:
    containers: [{name: main, image: selector-typo, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: selector-typo}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: selector-typo}
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].productname == 'NVIDIA H100 80GB HBM3'"}}]

# The cluster has no such card.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: research, name: wants-b200}
  spec:
    containers: [{name: main, image: wants-b, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: wants-b200}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: research, name: wants-b200}
  spec:
    devices:
      requests:
      - name: gpu
        exactly:
          deviceClassName: gpu.nvidia.com
          selectors: [{cel: {expression: "device.attributes['gpu.nvidia.com'].productName == 'NVIDIA B200'"}}]

# Nobody installed this class.
- apiVersion: v1
  kind: Pod
  metadata: {namespace: batch, name: missing-class}
  spec:
    containers: [{name: main, image: missing-class, resources: {requests: {cpu: "4", memory: 16Gi}, claims: [{name: devices}]}}]
    resourceClaims: [{name: devices, resourceClaimName: missing-class}]
- apiVersion: resource.k8s.io/v1
  kind: ResourceClaim
  metadata: {namespace: batch, name: missing-class}
  spec:
    devices:
      requests:
      - {name: gpu, exactly: {deviceClassName: gpu.amd.com}}
