"""The work folder of a video model, which keeps the snippets that were gathered."""

import hashlib
import json
from pathlib import Path

import safetensors.numpy

from cnp_planner.flow.work import Budget, WorkFolder
from cnp_planner.video.footage import Snippets


class Run(WorkFolder):
    def __init__(self, out: Path, clips: list[Path], budget: Budget, seed: int, *, size: int, megabytes: int) -> None:
        listing = json.dumps([(clip.name, clip.is_file() and clip.stat().st_size) for clip in clips])
        digest = hashlib.sha256(listing.encode()).hexdigest()
        super().__init__(out, budget, seed, clips=digest, size=size, megabytes=megabytes)
        self._footage = self.folder / "footage.safetensors"

    def keep(self, training: Snippets, held_out: Snippets) -> None:
        self.save()
        parts = {"training": training, "held_out": held_out}
        arrays = {f"{part}/{name}": array for part in parts for name, array in parts[part]._asdict().items()}
        safetensors.numpy.save_file(arrays, self._footage)  # It counts only once the state says so.
        self.state.gathered = True
        self.save()

    def snippets(self, part: str) -> Snippets:
        try:
            with safetensors.safe_open(self._footage, "numpy") as file:
                return Snippets(*(file.get_tensor(f"{part}/{name}") for name in Snippets._fields))
        except (safetensors.SafetensorError, OSError):
            raise ValueError(f"{self._footage} is damaged: remove its folder to start afresh") from None
