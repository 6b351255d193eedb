"""Many claims that `matchAttribute` confines to one card, PCIe root or NUMA node each, packed as items into bins.

`items` makes the items and `placements` lists where each could go. `hardware` turns the node into bins, `fillings`
lists what fits in each, and `strategy` packs them, through `completion` and `fractional`. `packer` puts these together.
"""

from allocator.dra.search.claims.items import pays_to_pack
from allocator.dra.search.claims.packer import ClaimPacker, Packing, claim_packers

__all__ = ["ClaimPacker", "Packing", "claim_packers", "pays_to_pack"]
