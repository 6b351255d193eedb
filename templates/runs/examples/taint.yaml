# Takes the pool's free devices out of use, as before maintenance.
apiVersion: resource.k8s.io/v1beta2
kind: DeviceTaintRule
metadata: {name: maintenance}
spec:
  deviceSelector:
    driver: {{ driver|safe }}
    pool: {{ pool|safe }}
  taint: {key: example.com/maintenance, effect: NoSchedule}
