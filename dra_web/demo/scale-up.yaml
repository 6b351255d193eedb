# One more H100 node is within its limit. An L4 node brings four cards, and its limit has room for two.
# One more node in rig-g's rack completes the rack for the gang that waits.
nodeGroups:
  - {name: h100, like: h100-a, max: 10, price: 88.5}
  - {name: a100-mig, like: a100-mig-a, max: 4, price: 7.3}
  - {name: l4, like: l4-a, max: 10, price: 4}
  - {name: rig, like: rig-g, max: 4, price: 12}
limits:
  - {name: h100-cards, driver: gpu.nvidia.com, attribute: productName, value: NVIDIA H100 80GB HBM3, min: 8, max: 32}
  - {name: l4-cards, type: NVIDIA L4, max: 6}
  - {name: mig-cards, deviceClass: mig.nvidia.com, max: 8}
flags:
  - --cores-total=0:4000
  - --max-nodes-total=40
