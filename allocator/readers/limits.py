"""What input may cost. docs/limits.md lists the same figures."""

MIB = 2**20
MAX_BYTES = 512 * MIB  # One file, after decompression.
MAX_COMPRESSION_RATIO = 400  # Dumps reach about 150, and a run of one byte 1,000.
MAX_NODE_FILE_BYTES = 16 * MIB
MAX_DEPTH = 100
MAX_OBJECTS = 1_000_000
MAX_YAML_VALUES = 500_000  # In one object.
MAX_ALIAS_BYTES = 16 * MIB  # What all the aliases of one file stand for.
MAX_REPLICAS = 150_000  # The most pods that Kubernetes supports in a cluster.
MAX_NUMA_ID = 1023  # The most nodes that a Linux kernel can be built for.
