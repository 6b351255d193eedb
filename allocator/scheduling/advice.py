"""How a run asks for fixes, which are worked out a layer above."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from allocator.model.fixes import Fix
    from allocator.model.pods import Pod
    from allocator.model.report import PodResult
    from allocator.scheduling.groups.cycle import Cycle
    from allocator.scheduling.groups.placer import Placer
    from allocator.scheduling.groups.survey import Shortfall


class Adviser(Protocol):
    def advise(self, pod: Pod, result: PodResult) -> None:
        """Sees each lone pod's result while the scheduler is as that pod left it."""

    def advise_group(self, placer: Placer, cycle: Cycle, found: list[Shortfall]) -> list[Fix]:
        """For a group that no domain takes. `found` has the closest first."""
