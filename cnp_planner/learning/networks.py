"""The networks of the proposal model. Each splits into a part that reads the problem once and a part run per sample."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from cnp_planner.kernels.optimise.features import STATE


@dataclass(frozen=True)
class Design:
    """The widths of each network: its own, then each gated layer's.

    A network that does not see the scene is told only the start and the goal.
    """

    size: int = 48  # Of a sample.
    encoder: tuple[int, ...] = (256, 192, 192, 192)
    trunk: tuple[int, ...] = (128, 128, 128)
    predictor: tuple[int, ...] = (96, 96)
    field_sees_scene: bool = True
    predictor_sees_scene: bool = True


class Reader(nn.Module):
    """A perceptron on the first `inputs` features. Its later layers are gated, and add to what came before."""

    def __init__(self, inputs: int, widths: tuple[int, ...], outputs: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.first = nn.Linear(inputs, widths[0])
        self.up = nn.ModuleList(nn.Linear(widths[0], 2 * width) for width in widths[1:])
        self.down = nn.ModuleList(nn.Linear(width, widths[0]) for width in widths[1:])
        self.last = nn.Linear(widths[0], outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x[:, : self.inputs])
        for up, down in zip(self.up, self.down, strict=True):
            gate, value = up(nn.functional.layer_norm(x, x.shape[1:])).chunk(2, 1)
            x = x + down(torch.relu(gate) * value)
        return self.last(x)


class Trunk(nn.Module):
    """The velocity, from a sample and the encoder's view of the problem.

    The encoder also guesses the sample's mean. The trunk corrects the exact flow from N(0, I) to a Gaussian about
    that guess, so that even one Euler step leaves no noise in the path.
    """

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.size = design.size
        self.log_spread = nn.Parameter(torch.full((design.size,), -1.0))
        self.body = Reader(design.size + 2 + design.trunk[0], design.trunk, design.size)

    def forward(self, x: Tensor, t: Tensor, context: Tensor) -> Tensor:
        t = t[:, None]
        mean = context[:, : self.size].float()
        variance = torch.exp(2 * self.log_spread)
        offset = x - t * mean
        change = self.body(torch.cat([offset, 4 * t - 2, 8 * t * (1 - t) - 1, context[:, self.size :]], 1))
        gain = (t * variance - (1 - t)) / (t * t * variance + (1 - t) * (1 - t))
        return mean + offset * gain + change


class Field(nn.Module):
    def __init__(self, design: Design, features: int) -> None:
        super().__init__()
        inputs = features if design.field_sees_scene else STATE
        self.encoder = Reader(inputs, design.encoder, design.size + design.trunk[0])
        self.trunk = Trunk(design)

    def forward(self, x: Tensor, t: Tensor, features: Tensor) -> Tensor:
        return self.trunk(x, t, self.encoder(features))


class Moments(nn.Module):
    """The network of the conditional noise predictor."""

    def __init__(self, design: Design, features: int) -> None:
        super().__init__()
        self.reader = Reader(features if design.predictor_sees_scene else STATE, design.predictor, design.size + 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        output = self.reader(features)
        return output[:, :-1], output[:, -1]
