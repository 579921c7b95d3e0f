"""Where a model runs: its device, its precision and its training mode."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from .data import Condition, map_condition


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
        like = torch.empty(0) if example is None else example[0] if isinstance(example, tuple) else example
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
