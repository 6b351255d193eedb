# Whole CPUs with requests equal to limits: the static CPU policy pins them.
apiVersion: v1
kind: Pod
metadata: {name: pinned, namespace: trial}
spec:
  containers:
  - name: main
    resources:
      limits: {cpu: 8, memory: 8Gi}
