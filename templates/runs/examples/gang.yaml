# 8 pods with 8 devices each, which run all in one domain of the topology or not at all.
apiVersion: scheduling.k8s.io/v1alpha2
kind: PodGroup
metadata: {name: training, namespace: trial}
spec:
  schedulingPolicy: {gang: {minCount: 8}}
  schedulingConstraints: {topology: [{key: {{ rack_label|safe }} }]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: eight-devices, namespace: trial}
spec:
  spec:
    devices:
      requests:
      - name: device
        exactly:
          deviceClassName: {{ device_class|safe }}
          count: 8
---
apiVersion: batch/v1
kind: Job
metadata: {name: training, namespace: trial}
spec:
  parallelism: 8
  template:
    spec:
      schedulingGroup: {podGroupName: training}
      containers:
      - name: main
        resources:
          requests: {cpu: 500m, memory: 4Gi}
          claims: [{name: devices}]
      resourceClaims:
      - {name: devices, resourceClaimTemplateName: eight-devices}
