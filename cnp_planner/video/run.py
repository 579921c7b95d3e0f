"""The work folder of one training, from which it carries on after a kill."""

import hashlib
import json
import shutil
from pathlib import Path
from time import time
from typing import Any

import safetensors.numpy

from cnp_planner import flow
from cnp_planner.files import write_whole
from cnp_planner.formats.documents import parse_document
from cnp_planner.formats.reading import reading
from cnp_planner.video.footage import Snippets


class Run:
    """`state` is what the training has settled so far. The model is made in `model`, and moved to `out` when done."""

    def __init__(self, out: Path, clips: list[Path], **settings: Any) -> None:
        self.out, self.folder = out, out.with_name(f"{out.name}.training")
        self.model, self.checkpoints = self.folder / "model", self.folder / "checkpoints"
        self._file, self._footage = self.folder / "run.json", self.folder / "footage.safetensors"
        listing = json.dumps([(clip.name, clip.is_file() and clip.stat().st_size) for clip in clips])
        settings = {"format": 1, "clips": hashlib.sha256(listing.encode()).hexdigest(), **settings}
        self.state: dict[str, Any] = {
            **settings,
            "spent": 0.0,
            "gathered": False,
            "plan": {},
            "done": {},
            "report": None,
        }
        if self._file.exists():
            with reading(self._file) as text:
                self.state |= parse_document(text, 1)
        elif any(path.suffix != ".partial" for path in self.folder.glob("*")):
            raise ValueError(f"{self.folder} is needed for the training's work, but holds other files")
        if changed := " and ".join(key for key, value in settings.items() if self.state.get(key) != value):
            raise ValueError(f"{self.folder} holds a training with other {changed}: repeat those, or remove it")
        delivered = self.state["report"] and not self.model.exists()
        if out.exists() and not delivered and (not out.is_dir() or out.is_mount() or any(out.iterdir())):
            raise ValueError(f"{out} exists already: name a new folder, or remove that one")
        self._began = time() - self.state["spent"]  # The wall clock, as other processes get a copy of this.

    def seconds_left(self) -> float:
        return 60 * self.state["minutes"] - (time() - self._began)

    def note(self, **facts: Any) -> None:
        self.state |= facts | {"spent": time() - self._began}
        if flow.is_leader():
            write_whole(self._file, json.dumps(self.state).encode())

    def keep(self, training: Snippets, held_out: Snippets) -> None:
        self.note()
        parts = {"training": training, "held_out": held_out}
        arrays = {f"{part}/{name}": array for part in parts for name, array in parts[part]._asdict().items()}
        safetensors.numpy.save_file(arrays, self._footage)  # It counts only once it is noted.
        self.note(gathered=True)

    def snippets(self, part: str) -> Snippets:
        try:
            with safetensors.safe_open(self._footage, "numpy") as file:
                return Snippets(*(file.get_tensor(f"{part}/{name}") for name in Snippets._fields))
        except (safetensors.SafetensorError, OSError):
            raise ValueError(f"{self._footage} is damaged: remove its folder to start afresh") from None

    def deliver(self) -> None:
        """Move the model to its place and remove the work. The state goes last, so this too can be repeated."""
        if self.model.exists():
            self.model.replace(self.out)
        shutil.rmtree(self.checkpoints, ignore_errors=True)
        self._footage.unlink(missing_ok=True)
        shutil.rmtree(self.folder)
