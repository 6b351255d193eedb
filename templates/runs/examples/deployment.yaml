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
apiVersion: apps/v1
kind: Deployment
metadata: {name: inference, namespace: trial}
spec:
  replicas: 6
  selector: {matchLabels: {app: inference}}
  template:
    metadata: {labels: {app: inference}}
    spec:
      containers:
      - name: main
        resources:
          requests: {cpu: 500m, memory: 4Gi}
          claims: [{name: devices}]
      resourceClaims:
      - {name: devices, resourceClaimTemplateName: one-device}
