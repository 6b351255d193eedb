"""What a namespace's ResourceQuotas leave of one vendor's card memory and cores."""

import math
from dataclasses import dataclass


@dataclass(slots=True)
class Quota:
    memory: float = math.inf
    cores: float = math.inf
    most_memory_asked: int = 0
    most_cores_asked: int = 0

    def is_exceeded_by(self, memory: int, cores: int) -> bool:
        self.most_memory_asked = max(self.most_memory_asked, memory)
        self.most_cores_asked = max(self.most_cores_asked, cores)
        return memory > self.memory or cores > self.cores

    def spend(self, memory: int, cores: int) -> bool:
        """Amounts are negative to give back. Returns whether an earlier answer could now be different."""
        was_tight = self.is_exceeded_by(self.most_memory_asked, self.most_cores_asked)
        self.memory -= memory
        self.cores -= cores
        return was_tight or self.is_exceeded_by(self.most_memory_asked, self.most_cores_asked)
