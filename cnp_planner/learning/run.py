"""The work folder of a proposal model, which keeps the shards of expert data."""

import hashlib
from pathlib import Path

from cnp_planner.flow.work import Budget, WorkFolder
from cnp_planner.learning.cell import Cell
from cnp_planner.planning.packing import packed


class Run(WorkFolder):
    def __init__(self, out: Path, cell: Cell, budget: Budget, seed: int) -> None:
        solids = [scene._layout.solids for scene in cell.scenes]
        arrays = [*packed(cell.robot, cell.robot.fingers), *solids, *cell.recordings]
        inputs = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        super().__init__(out, budget, seed, robot=cell.robot.name, inputs=inputs)
        self.cell = cell
        self.save()

    def shard(self, index: int) -> Path:
        return self.folder / "shards" / f"{index:05}.safetensors"

    def shards(self) -> list[Path]:
        return sorted((self.folder / "shards").glob("[0-9]*.safetensors"))
