"""kube-scheduler's allocation of DRA devices."""
