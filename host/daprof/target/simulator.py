"""The simulated system as a target."""

import numpy as np

from daprof.target.system import System
from daprof_sim.records import Cycles, column
from daprof_sim.soc import Soc, Stop


class Simulator(Soc):
    more_memory = (
        "If the system has memory or a peripheral there, describe it with --soc FILE.toml."
    )

    def __init__(self, system: System) -> None:
        super().__init__(
            system.regions,
            system.stubs,
            instruction_cache=system.instruction_cache,
            data_cache=system.data_cache,
            peripheral_base=system.peripheral_base,
            accelerators=system.accelerators,
        )
        self.cycles = 0

    def run(self, cycles: int) -> tuple[Cycles, Stop | None]:
        piece, stop = super().run(cycles)
        self.cycles += len(piece)
        return piece, stop

    def retire_exit(self) -> Cycles:
        pieces = []
        while True:
            piece, stop = self.run(1)
            pieces.append(piece)
            if stop or column(piece, "valid").any():
                return np.concatenate(pieces)
