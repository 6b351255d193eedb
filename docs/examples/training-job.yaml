# A job for the demo cluster: 8 pods with 8 GPUs each, all in one rack or not at all.
apiVersion: scheduling.k8s.io/v1alpha2
kind: PodGroup
metadata: {name: pretrain, namespace: research}
spec:
  schedulingPolicy: {gang: {minCount: 8}}
  schedulingConstraints: {topology: [{key: topology.example.com/rack}]}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: eight-gpus, namespace: research}
spec:
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com, count: 8}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: pretrain, namespace: research}
spec:
  parallelism: 8
  template:
    spec:
      schedulingGroup: {podGroupName: pretrain}
      resourceClaims: [{name: gpus, resourceClaimTemplateName: eight-gpus}]
      containers:
      - name: main
        resources: {requests: {cpu: 32, memory: 512Gi}, claims: [{name: gpus}]}
