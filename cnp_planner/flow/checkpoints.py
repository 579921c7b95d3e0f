"""A stage's saved state: one safetensors file, named after the stage, with a JSON description and a checksum."""

import json
import math
import time
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.optim import Optimizer

from cnp_planner.files import write_whole

from .distributed import is_leader, wait_for_all
from .schedule import Schedule

FORMAT = "1"
SAVE_INTERVAL = 20.0
"""Seconds between saves."""


class Checkpoint:
    """Saves and restores one stage of one model. Without a folder it does nothing."""

    def __init__(self, folder: str | Path | None, stage: str, model: nn.Module, schedule: Schedule) -> None:
        if folder is not None and (not isinstance(folder, str | PathLike) or Path(folder).is_file()):
            raise ValueError(f"checkpoints must be the path of a folder, got {folder}")
        self.path = None if folder is None else Path(folder, f"{stage}.safetensors")
        self.model = model
        self.schedule = schedule
        self.saved_at = time.monotonic()

    def restore(self, optimisers: Sequence[Optimizer]) -> tuple[int, float]:
        """Load whatever was saved. Returns the number of steps done, and their last loss."""
        if self.path is None or not self.path.exists():
            return 0, math.nan
        description, tensors = _read(self.path)
        weights = _section(tensors, "model/")
        _check_same(self.path, "schedule", description["schedule"], asdict(self.schedule))
        _check_same(self.path, "model shape", _shapes(weights), _shapes(self.model.state_dict()))
        _check_same(self.path, "set of trained weights", description["trained"], self._trained())
        self.model.load_state_dict(weights)
        for number, optimiser in enumerate(optimisers):
            indices = range(len(optimiser.param_groups[0]["params"]))
            state = {index: _section(tensors, f"optimiser/{number}/{index}/") for index in indices}
            optimiser.load_state_dict(
                optimiser.state_dict() | {"state": {i: part for i, part in state.items() if part}}
            )
        return description["step"], description["loss"]

    def restore_if_finished(self) -> bool:
        """Load the saved weights, and say whether they are the stage's last."""
        return self.restore([])[0] == self.schedule.steps

    def save_if_due(self, optimisers: Sequence[Optimizer], step: int, loss: float) -> None:
        """The leader saves at intervals and at the last step, where the others wait for it."""
        if self.path is None:
            return
        finished = step == self.schedule.steps
        if is_leader() and (finished or time.monotonic() - self.saved_at >= SAVE_INTERVAL):
            tensors = {f"model/{name}": tensor for name, tensor in self.model.state_dict().items()}
            for number, optimiser in enumerate(optimisers):
                for index, state in optimiser.state_dict()["state"].items():
                    tensors |= {f"optimiser/{number}/{index}/{name}": tensor for name, tensor in state.items()}
            description = {"step": step, "loss": loss, "schedule": asdict(self.schedule), "trained": self._trained()}
            _write(self.path, description, tensors)
            self.saved_at = time.monotonic()
        if finished:
            wait_for_all()

    def _trained(self) -> dict[str, bool]:
        return {name: parameter.requires_grad for name, parameter in self.model.named_parameters()}


def _write(path: Path, description: dict[str, Any], tensors: dict[str, Tensor]) -> None:
    # Safetensors refuses tied weights and strided views, so each is copied.
    tensors = {name: tensor.cpu().clone(memory_format=torch.contiguous_format) for name, tensor in tensors.items()}
    text = json.dumps(description, default=float)
    metadata = {"format": FORMAT, "description": text, "checksum": _checksum(text, tensors)}
    write_whole(path, safetensors.torch.save(tensors, metadata))


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            names = file.keys()
            tensors = {name: file.get_tensor(name).clone() for name in names}
    except (SafetensorError, OSError) as error:
        raise _refusal(path, f"is damaged or unreadable ({error})") from error
    if metadata.get("format") != FORMAT:
        raise _refusal(path, f"has format version {metadata.get('format')}, but only version {FORMAT} is known")
    text = metadata.get("description", "")
    if metadata.get("checksum") != _checksum(text, tensors):
        raise _refusal(path, "is damaged (its checksum is wrong)")
    return json.loads(text), tensors


def _checksum(text: str, tensors: dict[str, Tensor]) -> str:
    checksum = zlib.crc32(text.encode())
    for name, tensor in sorted(tensors.items()):
        checksum = zlib.crc32(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode(), checksum)
        checksum = zlib.crc32(tensor.reshape(-1).view(torch.uint8).numpy().data, checksum)
    return f"{checksum:08x}"


def _section(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def _shapes(tensors: dict[str, Tensor]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in tensors.items()}


def _check_same(path: Path, what: str, saved: dict[str, Any], given: dict[str, Any]) -> None:
    for name in saved | given:
        if saved.get(name) != given.get(name):
            raise _refusal(path, f"has another {what}: {name} is {saved.get(name)} there and {given.get(name)} here")


def _refusal(path: Path, problem: str) -> ValueError:
    return ValueError(f"the checkpoint {path} {problem}; to start afresh, delete its folder or choose another")
