"""Where a model runs: its device, its precision and its training mode."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from .data import Condition, map_condition

AMPERE = 8  # The first compute capability with bfloat16.


def best_device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


def has_bf16(device: torch.device, *, emulated: bool = False) -> bool:
    """Without instructions for it, bfloat16 is far slower than float32. With `emulated`, an older GPU counts too."""
    if device.type != "cuda":
        return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    if emulated:
        return torch.cuda.is_bf16_supported()
    return torch.cuda.get_device_capability(device)[0] >= AMPERE


@dataclass(frozen=True)
class Placement:
    """The device and floating-point type that a model takes its inputs in."""

    device: torch.device
    dtype: torch.dtype

    @classmethod
    def of(cls, model: object, example: Condition | None = None) -> "Placement":
        """That of the model's parameters. Without any: the example's device, and float32 or better."""
        if isinstance(model, nn.Module) and (parameter := next(model.parameters(), None)) is not None:
            return cls(parameter.device, parameter.dtype)
        if isinstance(example, tuple):
            example = example[0]
        like = torch.empty(0) if example is None else example
        return cls(like.device, torch.promote_types(like.dtype, torch.float32))

    def move(self, tensor: Tensor) -> Tensor:
        """Floats are cast after the transfer, so float16 travels small. Integers keep their type."""
        tensor = tensor.to(self.device)
        return tensor.to(self.dtype) if tensor.is_floating_point() else tensor

    def move_condition(self, condition: Condition) -> Condition:
        return map_condition(self.move, condition)

    def autocast(self, bf16: bool) -> AbstractContextManager[Any]:
        return torch.autocast(self.device.type, torch.bfloat16) if bf16 else nullcontext()

    def noise(self, shape: tuple[int, ...], generator: torch.Generator) -> Tensor:
        return torch.randn(shape, generator=generator, device=self.device, dtype=self.dtype)


@contextmanager
def mode(model: object, *, training: bool) -> Iterator[None]:
    """Put a module in training or evaluation mode, and restore each of its layers afterwards."""
    before = []
    if isinstance(model, nn.Module):
        before = [(layer, layer.training) for layer in model.modules()]
        model.train(training)
    try:
        yield
    finally:
        for layer, was_training in before:
            layer.training = was_training
