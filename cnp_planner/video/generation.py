"""Frame after frame, at any size: the two tasks on planes, in tiles of bounded memory."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cnp_planner import schema
from cnp_planner.video.model import Model, PathLike, as_model
from cnp_planner.video.networks import LEVELS, baseline
from cnp_planner.video.pixels import to_planes

STEPS = 2
MAX_STEPS = 1000
TILE = 1024  # The longest side of a tile.
MARGIN = 64  # The pixels that it reads beyond that.
PASS_PIXELS = {"cpu": 2**17, "cuda": 2**22}  # Small frames share a pass through the networks, up to so many pixels.
COARSEST = 12  # The pyramid gains levels until its short side is under twice this.
MAX_LEVELS = 6
CONTEXT = 10  # The last frames that prediction looks at.
TRIALS = 2  # Those of them on which it tries the model.
PATIENCE = 3.0  # A forecast fades in about PATIENCE / doubt frames.
UNTRIED_DOUBT = 0.3
STILL = 0.5 / 255  # A cell is still if no pixel differs by so much within STILL_REACH cells.
STILL_CELL = 8
STILL_REACH = 2


class Generator:
    """Makes frames from one stream of noise. The clips of a batch share it, so none depends on its place there."""

    def __init__(self, model: Model | PathLike | None = None, seed: int = 0, steps: int = STEPS) -> None:
        self.steps = schema.integer(steps, "steps", 1, MAX_STEPS)
        seed = schema.random_seed(seed)
        self.model = as_model(model)
        self.device = self.model.device
        self.pass_pixels = PASS_PIXELS.get(self.device.type, PASS_PIXELS["cpu"])
        self.random = torch.Generator(self.device).manual_seed(seed)

    def after(self, context: np.ndarray, count: int, fade: bool = True) -> Iterator[Tensor]:
        """The frames that follow (batch, time, height, width, channels) clips of two frames or more.

        Left to itself, a forecast is soon further from the truth than a still picture is. So the frames given out fade
        to the mean of the last CONTEXT, the sooner the worse that the model foresees the clip's own last frames.
        """
        before = self.planes(context[:, -2])
        last = self.planes(context[:, -1])
        for lead in range(count):
            before, last = last, self.frame(last, before, -1)
            if fade and lead == 1:
                backdrop = self._backdrop(context[:, -CONTEXT:])
                doubt = self._doubt(context[:, -2 - TRIALS :])
            if fade and lead > 0:
                weight = torch.exp(-((lead * doubt / PATIENCE) ** 2))
                yield torch.lerp(backdrop, last, weight)
            else:
                yield last

    def planes(self, frames: np.ndarray) -> Tensor:
        return to_planes(frames, self.device)

    def between(self, first: Tensor, last: Tensor, count: int) -> Iterator[Tensor]:
        """Evenly spaced frames between two."""
        for offset in range(count + 1, 1, -1):
            first = self.frame(first, last, offset)
            yield first

    def frame(self, previous: Tensor, other: Tensor, offset: int) -> Tensor:
        """The frame after `previous`, given the one that comes `offset` frames after `previous`."""
        clips, _, height, width = previous.shape
        levels = min(max(int(math.log2(min(height, width) / COARSEST)), LEVELS), MAX_LEVELS)
        share = max(self.pass_pixels // (height * width), 1)
        new = torch.empty_like(previous)
        for (rows, read_rows, own_rows), (columns, read_columns, own_columns) in product(_spans(height), _spans(width)):
            tiles = previous[..., read_rows, read_columns], other[..., read_rows, read_columns]
            padded = [-(-side // 2**levels) * 2**levels for side in tiles[0].shape[2:]]
            noise = torch.randn((1, 1, *padded), generator=self.random, device=self.device)
            for start in range(0, clips, share):
                part = slice(start, start + share)
                made = self._tile(tiles[0][part], tiles[1][part], offset, noise, levels)
                new[part, :, rows, columns] = made[..., own_rows, own_columns]
        return new.clamp_(0, 1)

    def _backdrop(self, context: np.ndarray) -> Tensor:
        """The mean frame, but the last frame wherever things have come to rest."""
        total = before = last = self.planes(context[:, 0])
        for index in range(1, context.shape[1]):
            before = last
            last = self.planes(context[:, index])
            total = total + last
        return torch.where(_moving(before, last), total / context.shape[1], last)

    def _doubt(self, context: np.ndarray) -> Tensor:
        """For each clip, the model's squared error on the last frames, as a share of that of repeating a frame."""
        frames = [self.planes(context[:, index]) for index in range(context.shape[1])]
        missed = changed = torch.zeros((len(context), 1, 1, 1), device=self.device)
        for before, last, truth in zip(frames, frames[1:], frames[2:], strict=False):
            missed = missed + (self.frame(last, before, -1) - truth).square().mean((1, 2, 3), keepdim=True)
            changed = changed + (last - truth).square().mean((1, 2, 3), keepdim=True)
        return torch.where(changed > 0, missed / changed, UNTRIED_DOUBT).clamp(max=1)

    def _tile(self, previous: Tensor, other: Tensor, offset: int, noise: Tensor, levels: int) -> Tensor:
        padding = (0, noise.shape[3] - previous.shape[3], 0, noise.shape[2] - previous.shape[2])
        previous, other = (functional.pad(planes, padding, "replicate") for planes in (previous, other))
        offsets = previous.new_full((len(previous),), offset)
        made = self.model(previous, other, offsets, noise.expand(len(previous), -1, -1, -1), self.steps, levels)
        return torch.where(_moving(previous, other), made, baseline(previous, other, offsets))


def _spans(length: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one side, for each tile: what it writes, what it reads, and where the first lies in the second."""
    size = MARGIN * math.ceil(length / math.ceil(length / TILE) / MARGIN)  # So all tiles' pyramids line up.
    for start in range(0, length, size):
        end = min(start + size, length)
        first = max(start - MARGIN, 0)
        yield slice(start, end), slice(first, end + MARGIN), slice(start - first, end - first)


def _moving(previous: Tensor, other: Tensor) -> Tensor:
    """Which pixels lie near a change of half an 8-bit level or more. The rest are left as they are."""
    change = functional.max_pool2d((previous - other).abs_().amax(1, keepdim=True), STILL_CELL, ceil_mode=True)
    near = functional.max_pool2d(change, 2 * STILL_REACH + 1, stride=1, padding=STILL_REACH)
    return functional.interpolate(near, scale_factor=STILL_CELL)[..., : other.shape[2], : other.shape[3]] >= STILL
