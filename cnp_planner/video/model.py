"""A trained model, and its folder: `model.json` and `weights.safetensors`."""

import hashlib
import json
import os
import threading
from dataclasses import asdict
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
import safetensors.torch
import torch
from torch import Tensor, nn

from cnp_planner import flow, schema
from cnp_planner.files import write_whole
from cnp_planner.flow.placement import best_device, has_bf16
from cnp_planner.formats.reading import reading_bytes
from cnp_planner.video.devices import Replayed
from cnp_planner.video.networks import LEVELS, SCALE, Design, Field, Moments, baseline, blend
from cnp_planner.video.pixels import luma

FORMAT = 1
DESCRIPTION_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
SHIPPED = Path(__file__).with_name("arm")
MAX_GRAPHS = 16  # A large frame has tiles of up to nine shapes.

PathLike = str | os.PathLike[str]
_Width = Annotated[int, msgspec.Meta(ge=1, le=512)]
_Depth = Annotated[int, msgspec.Meta(ge=1, le=32)]


class _Sizes(msgspec.Struct, forbid_unknown_fields=True):
    coarse_width: _Width
    coarse_depth: _Depth
    fine_width: _Width
    fine_depth: _Depth


class _Kind(msgspec.Struct):
    """Read first, so that a planning model is refused as such, and not for its keys."""

    kind: Any = None

    def __post_init__(self) -> None:
        if self.kind != "video":
            raise ValueError("it is not a video model")


class _Description(_Kind, kw_only=True, forbid_unknown_fields=True):
    design: _Sizes
    sha256: str
    training: Any = None


class Model(nn.Module):
    """A field and its source, with fresh weights. `plain` runs it eagerly in float32, whatever the device offers."""

    def __init__(self, design: Design, seed: int = 0) -> None:
        super().__init__()
        self.design = design
        self.plain = False
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.field = Field(design)
            self.source: Any = flow.NoisePredictor(Moments(design))

    @property
    def device(self) -> torch.device:
        return self.field.exit.bias.device

    @torch.inference_mode()
    def forward(
        self, previous: Tensor, other: Tensor, offset: Tensor, noise: Tensor, steps: int, levels: int = LEVELS
    ) -> Tensor:
        """The new frame's planes. The flow gives its brightness, and the guide's warp carries colour and alpha."""
        arguments = (previous, other, offset, noise)
        if self.plain or not previous.is_cuda:
            return self._generate(*arguments, steps=steps, levels=levels)
        shapes = tuple(argument.shape for argument in arguments)
        addresses = tuple(parameter.data_ptr() for parameter in self.parameters())
        with _GRAPH_LOCK, torch.inference_mode(False), torch.no_grad():  # Capture makes tensors that torch keeps.
            return _graph(self, self.source, addresses, shapes, steps, levels)(*arguments)

    def _generate(
        self, previous: Tensor, other: Tensor, offset: Tensor, noise: Tensor, *, steps: int, levels: int
    ) -> Tensor:
        lumas = luma(previous), luma(other)
        condition = torch.cat(lumas, dim=1), offset
        mixed = not self.plain and previous.is_cuda and has_bf16(previous.device)  # On a CPU it only helps training.
        with torch.autocast("cuda" if previous.is_cuda else "cpu", torch.bfloat16, mixed, cache_enabled=False):
            guide = self.field.guide(condition, levels)
            sample = flow.integrate(self.field.velocity, self.source(noise, condition), guide, flow.FixedStep(steps))
        brightness = baseline(*lumas, offset) + sample / SCALE
        if previous.shape[1] == 1:
            return brightness
        planes = blend(previous, other, offset, guide.shift, guide.weights)
        planes[:, :3] += brightness - luma(planes)
        return planes

    def save(self, folder: Path, training: dict[str, Any]) -> None:
        weights = safetensors.torch.save({name: tensor.cpu() for name, tensor in self.state_dict().items()})
        description = {"format": FORMAT, "kind": "video", "design": asdict(self.design), "sha256": _digest(weights)}
        write_whole(folder / WEIGHTS_FILE, weights)
        write_whole(folder / DESCRIPTION_FILE, json.dumps(description | {"training": training}, indent=1).encode())


_GRAPH_LOCK = threading.Lock()  # A graph has one set of inputs.


@lru_cache(MAX_GRAPHS)
def _graph(
    model: Model, source: Any, addresses: tuple[int, ...], shapes: tuple[torch.Size, ...], steps: int, levels: int
) -> Replayed:
    """The source and the weights' addresses are in the key, as a graph is stale once any of them changes."""
    return Replayed(partial(model._generate, steps=steps, levels=levels))


def load_model(folder: PathLike = SHIPPED, *, device: torch.device | str | None = None) -> Model:
    """The model in a folder, by default the shipped one, on a GPU if there is one."""
    folder = Path(folder).expanduser()
    schema.read_document(folder / DESCRIPTION_FILE, _Kind, FORMAT)
    description = schema.read_document(folder / DESCRIPTION_FILE, _Description, FORMAT)
    model = Model(Design(**msgspec.structs.asdict(description.design)))
    with reading_bytes(folder / WEIGHTS_FILE) as weights:
        if _digest(weights) != description.sha256:
            raise ValueError(
                f"it is damaged, or belongs to another model: its SHA-256 is not that in {DESCRIPTION_FILE}"
            )
        try:
            model.load_state_dict(safetensors.torch.load(weights))
        except (RuntimeError, safetensors.SafetensorError):
            raise ValueError(f"its tensors do not fit the design in {DESCRIPTION_FILE}") from None
        if not all(parameter.isfinite().all() for parameter in model.parameters()):
            raise ValueError("it holds numbers that are not finite")
    return model.to(best_device() if device is None else device).eval()


def as_model(model: Model | PathLike | None) -> Model:
    if model is None:
        return _shipped()
    if not isinstance(model, Model | str | os.PathLike):
        valid = "a model's folder, the result of load_model, or None for the shipped model"
        raise ValueError(f"model must be {valid}, got {model!r:.80}")
    return model if isinstance(model, Model) else load_model(model)


@cache
def _shipped() -> Model:
    return load_model()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
