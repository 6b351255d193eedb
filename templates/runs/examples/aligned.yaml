apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: aligned-pair, namespace: trial}
spec:
  spec:
    devices:
      requests:
      - name: device
        exactly:
          deviceClassName: {{ device_class|safe }}
          count: 2
      constraints:
      - matchAttribute: resource.kubernetes.io/pcieRoot
---
apiVersion: v1
kind: Pod
metadata: {name: pair, namespace: trial}
spec:
  containers:
  - name: main
    resources:
      requests: {cpu: 500m, memory: 4Gi}
      claims: [{name: devices}]
  resourceClaims:
  - {name: devices, resourceClaimTemplateName: aligned-pair}
