"""The field and the CNP, which serve both tasks.

A condition is `(pair, offset)`: the brightness of the previous frame and of another as two channels, and the other's
time in frames after the previous one. A sample is SCALE times the new frame's brightness less the `baseline`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cnp_planner.video.layers import Convolution, Trunk, to_cells, to_pixels
from cnp_planner.video.motion import aligned, estimate_motion, shifts, step
from cnp_planner.video.pixels import gradient, smoothed, warp

SCALE = 2.0
LEVELS = 3  # Of the pyramid, in training.
CLUES = 11
CONTRAST = 12.0
HEAD_WIDTH = 16
OUTPUTS = [4, 1, 1, 3, 1, 1]  # The channels of each thing that the guide's network gives.
REACH = 4.0  # Pixels. Longer shifts, which training seldom shows, are corrected no more than one of about this length.
TOUCH = 0.02  # The brightness that the network adds for each unit of its output.

Condition = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Design:
    """The sizes of the networks over cells of four pixels, and of two."""

    coarse_width: int = 48
    coarse_depth: int = 4
    fine_width: int = 32
    fine_depth: int = 3


class Guide(NamedTuple):
    """All that the field needs of a condition. `shift` and `weights` say how the frames were blended for `mean`."""

    mean: Tensor
    log_variance: Tensor
    features: Tensor
    shift: Tensor
    weights: Tensor


def baseline(previous: Tensor, other: Tensor, offset: Tensor) -> Tensor:
    """The previous frame, or a cross-fade where the other frame is still to come."""
    return torch.lerp(previous, other, _others_share(offset))


def blend(previous: Tensor, other: Tensor, offset: Tensor, shift: Tensor, weights: Tensor) -> Tensor:
    """Both frames warped and mixed, then blurred or sharpened, then mixed with the baseline: a weight for each."""
    mix, blur, hold = weights.split(1, dim=1)
    warped = warp(previous, shift[:, :2], "bicubic"), warp(other, shift[:, 2:], "bicubic")
    mixed = torch.lerp(*warped, _others_share(offset) + mix)
    return torch.lerp(torch.lerp(mixed, smoothed(mixed), blur), baseline(previous, other, offset), hold)


def _others_share(offset: Tensor) -> Tensor:
    return (1 / offset).clamp(min=0).view(-1, 1, 1, 1)


def _clues(pair: Tensor, motion: Tensor, offset: Tensor) -> tuple[Tensor, Tensor]:
    """One more step of Lucas-Kanade, and the CLUES channels that the networks see. None depends on the brightness."""
    previous, other = aligned(pair, motion, offset)
    slope = gradient(0.5 * (previous + other))
    error = previous - other
    change = step(slope, error)
    moved = [previous - pair[:, :1], other - pair[:, 1:], pair[:, :1] - pair[:, 1:]]
    contrasts = CONTRAST * torch.cat([slope, error, previous - smoothed(previous), *moved], dim=1)
    return change, 2 * functional.softsign(torch.cat([contrasts, 2 * change, 0.5 * motion], dim=1))


class Field(nn.Module):
    """Nearly all the work is in `guide`, which a frame needs once. Each evaluation then costs one `velocity`."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.coarse = Trunk(CLUES, design.coarse_width, design.coarse_depth, cell=4)
        self.bridge = Convolution(design.coarse_width, design.fine_width, 1, gain=0.5)
        self.fine = Trunk(CLUES, design.fine_width, design.fine_depth)
        self.exit = Convolution(design.fine_width, 4 * sum(OUTPUTS), 1, gain=0)
        self.features = Convolution(design.fine_width, HEAD_WIDTH, 1)
        self.time = nn.Linear(1, HEAD_WIDTH)
        self.head_entry = Convolution(4, HEAD_WIDTH)
        self.head_exit = Convolution(HEAD_WIDTH, 4, gain=0)

    def forward(self, x: Tensor, t: Tensor, condition: Condition) -> Tensor:
        return self.velocity(x, t, self.guide(condition))

    def guide(self, condition: Condition, levels: int = LEVELS) -> Guide:
        """A Gaussian for each pixel of the sample, about a blend of the two frames. Untrained, it is Lucas-Kanade's."""
        pair, offset = condition
        motion = estimate_motion(pair, offset, levels)
        change, clues = _clues(pair, motion, offset)
        context = functional.interpolate(self.bridge(self.coarse(clues, offset)), scale_factor=2)
        hidden = self.fine(clues, offset, context)
        nudge, trust, haste, weights, touch, spread = (0.2 * to_pixels(self.exit(hidden))).split(OUTPUTS, dim=1)
        shift = shifts(motion + (0.5 + trust) * change, offset)
        shift = shift + haste * REACH * functional.softsign(shift / REACH) + 0.5 * nudge
        previous, other = pair.split(1, dim=1)
        new = blend(previous, other, offset, shift, weights) + TOUCH * touch
        log_variance = (5 * spread - 6.5).clamp(-14, 3)
        return Guide(
            SCALE * (new - baseline(previous, other, offset)), log_variance, self.features(hidden), shift, weights
        )

    def velocity(self, x: Tensor, t: Tensor, guide: tuple[Tensor, ...]) -> Tensor:
        """The exact field from N(0, I) to the guide's Gaussian, and a small network's correction for all else."""
        mean, log_variance, features, *_ = guide
        t = t.view(-1, 1, 1, 1)
        variance = log_variance.exp()
        precision = ((1 - t).square() + t.square() * variance).rsqrt()
        standard = (x - t * mean) * precision
        hidden = self.head_entry(to_cells(standard)) + features + self.time(t.view(-1, 1))[..., None, None]
        correction = to_pixels(self.head_exit(functional.silu(hidden)))
        return mean + precision * ((t * variance - (1 - t)) * standard + t * variance * precision * correction)


class Moments(nn.Module):
    """The CNP's network: a mean for each pixel, and one log-variance."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.trunk = Trunk(2, design.fine_width, 2, cell=4)
        self.exit = Convolution(design.fine_width, 17, 1, gain=0)

    def forward(self, condition: Condition) -> tuple[Tensor, Tensor]:
        pair, offset = condition
        previous, other = pair.split(1, dim=1)
        seen = torch.cat([4 * previous - 2, 2 * functional.softsign(CONTRAST * (previous - other))], dim=1)
        output = self.exit(self.trunk(seen, offset))
        return 0.3 * to_pixels(output[:, 1:], 4), output[:, 0].float().mean((1, 2))
