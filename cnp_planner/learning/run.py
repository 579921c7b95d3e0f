"""The work folder of one training, from which it carries on after a kill."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from cnp_planner.files import write_whole
from cnp_planner.formats.documents import parse_document
from cnp_planner.formats.reading import reading
from cnp_planner.learning.cell import Cell
from cnp_planner.planning.packing import packed


class Run:
    """`state` is what the training has settled so far. The model is made in `model`, and moved to `out` when done."""

    def __init__(self, out: Path, cell: Cell, minutes: float, seed: int) -> None:
        self.out, self.folder = out, out.with_name(f"{out.name}.training")
        self.cell, self.seconds, self.seed = cell, 60 * minutes, seed
        self.model, self._file = self.folder / "model", self.folder / "run.json"
        solids = [scene._layout.solids for scene in cell.scenes]
        arrays = [packed(cell.robot, cell.robot.fingers), *solids, *cell.recordings]
        inputs = hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
        settings = {"format": 1, "robot": cell.robot.name, "minutes": minutes, "seed": seed, "inputs": inputs}
        self.state: dict[str, Any] = {**settings, "data_seconds": 0.0, "steps": 0, "report": None}
        if self._file.exists():
            with reading(self._file) as text:
                self.state |= parse_document(text, 1)
        elif any(path.suffix != ".partial" for path in self.folder.glob("*")):
            raise ValueError(f"{self.folder} is needed for the training's work, but holds other files")
        if changed := " and ".join(key for key, value in settings.items() if self.state[key] != value):
            raise ValueError(f"{self.folder} holds a training with other {changed}: repeat those, or remove it")
        delivered = self.state["report"] and not self.model.exists()
        if out.exists() and not delivered and (not out.is_dir() or out.is_mount() or any(out.iterdir())):
            raise ValueError(f"{out} exists already: name a new folder, or remove that one")
        self.note()

    def note(self, **facts: Any) -> None:
        self.state |= facts
        write_whole(self._file, json.dumps(self.state).encode())

    def shard(self, index: int) -> Path:
        return self.folder / "shards" / f"{index:05}.safetensors"

    def shards(self) -> list[Path]:
        return sorted((self.folder / "shards").glob("[0-9]*.safetensors"))

    def deliver(self) -> None:
        """Move the model to its place and remove the work. The state goes last, so this too can be repeated."""
        if self.model.exists():
            self.model.replace(self.out)
        for path in self.folder.iterdir():
            if path.is_dir():
                shutil.rmtree(path)
        shutil.rmtree(self.folder)
