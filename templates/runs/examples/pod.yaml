apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: one-device, namespace: trial}
spec:
  spec:
    devices:
      requests:
      - name: device
        exactly:
          deviceClassName: {{ device_class|safe }}
          count: 1
---
apiVersion: v1
kind: Pod
metadata: {name: trainer, namespace: trial}
spec:
  containers:
  - name: main
    resources:
      requests: {cpu: 500m, memory: 4Gi}
      claims: [{name: devices}]
  resourceClaims:
  - {name: devices, resourceClaimTemplateName: one-device}
