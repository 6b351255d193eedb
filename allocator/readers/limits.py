"""What input may cost. docs/limits.md lists the same figures."""

MIB = 2**20
MAX_BYTES = 512 * MIB  # One file, after decompression.
MAX_INDENTED_TIMES = 5  # How much larger JSON may be with its indentation, where that is dropped as it is read.
MAX_PASTE_BYTES = 4 * MIB  # A larger file is not searched for prompts and code fences between its outputs.
MAX_OUTPUTS = 1_000  # In one paste.
MAX_COMPRESSION_RATIO = 200  # A dump of identical nodes reaches about 60, and a run of one byte 1,000.
MAX_OBJECTS = 500_000  # In one file.
MAX_OBJECT_BYTES = 32 * MIB  # etcd stores at most 1.5 MiB, but a driver author's draft may be larger.
MAX_VALUES = 500_000  # In one object.
MAX_YAML_LINES = 40_000_000  # A dump at MAX_BYTES has about half as many.
MAX_DEPTH = 100
MAX_ALIAS_BYTES = 16 * MIB  # What all the aliases of one file stand for.
MAX_REPLICAS = 150_000  # The most pods that Kubernetes supports in a cluster.
MAX_NUMA_ID = 1023  # The most nodes that a Linux kernel can be built for.
MAX_NUMA_NODES = 256
MAX_NODE_FILE_BYTES = 4 * MIB  # hwloc writes about 0.6 MiB for 768 CPUs.
MAX_XML_TAGS = 100_000
MAX_LINKED_DEVICES = 256
MAX_PINS = 100_000  # CPUs, over all entries of a state file.
