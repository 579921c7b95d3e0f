"""The convolutions that the networks are made of."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Convolution(nn.Module):
    """A square convolution, channels last. Its weight is kept as a matrix, which is what Muon trains."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, *, gain: float = 1.0) -> None:
        super().__init__()
        self.size = size
        fan_in = size * size * inputs
        self.weight = nn.Parameter(torch.randn(outputs, fan_in) * gain / fan_in**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, planes: Tensor) -> Tensor:
        weight = self.weight.view(len(self.bias), self.size, self.size, -1).permute(0, 3, 1, 2)
        return functional.conv2d(planes, weight, self.bias, padding=self.size // 2)


class Trunk(nn.Module):
    """Residual convolutions over cells of `cell` by `cell` pixels, told the time of the other frame."""

    def __init__(self, inputs: int, width: int, depth: int, cell: int = 2) -> None:
        super().__init__()
        self.cell = cell
        self.entry = Convolution(inputs * cell**2, width, 1)
        self.time = nn.Linear(3, width)
        self.layers = nn.ModuleList(Convolution(width, width, gain=0.7) for _ in range(depth))

    def forward(self, planes: Tensor, offset: Tensor, context: Tensor | float = 0.0) -> Tensor:
        time = self.time(torch.stack([offset.sign(), 1 / offset, 1 / offset.abs()], dim=1))
        hidden = self.entry(to_cells(planes, self.cell)) + time[..., None, None] + context
        for layer in self.layers:
            hidden = hidden + layer(functional.relu(hidden))
        return hidden


def to_cells(planes: Tensor, cell: int = 2) -> Tensor:
    """`pixel_unshuffle`, straight into channels last, which saves a copy."""
    squares = planes.unflatten(3, (-1, cell)).unflatten(2, (-1, cell))
    return squares.permute(0, 2, 4, 1, 3, 5).flatten(3).permute(0, 3, 1, 2)


def to_pixels(cells: Tensor, cell: int = 2) -> Tensor:
    squares = cells.unflatten(1, (-1, cell, cell)).permute(0, 1, 4, 2, 5, 3)
    return squares.to(torch.float32, memory_format=torch.contiguous_format).flatten(4).flatten(2, 3)
