"""Training rows for both tasks, cut from snippets and augmented on their device. An index always gives the same row."""

from copy import copy

import torch
from torch import Tensor
from torch.nn import functional

from cnp_planner.video.footage import Snippets
from cnp_planner.video.networks import SCALE, Condition, Field, Guide, baseline

CROP = 48
OFFSETS = (-1,) * 9 + (-2, -3) + (2, 2, 2, 3, 3, 4, 4, 4, 6, 8)  # The other frame's time, drawn from these.
STRIDES = (1, 1, 1, 1, 2, 2, 3)
TRANSPOSED = 0.2  # This and the next four are shares of the rows.
INVERTED = 0.3
REVERSED = 0.3
PANNED = 0.15  # With a camera's pan added.
DRIFTING = 0.1  # With a drift of the exposure added.
PAN = 2.5  # The fastest pan, in pixels a frame.
DRIFT = 0.015  # The fastest drift, as a share of the brightness a frame.
DRAWS = 18  # Random numbers for a row.
TABLE = 32_749  # Rows in each of the two tables that give them.


class Examples:
    """`flow.Data`: rows of (sample, condition). Snippets that move are drawn more often than still ones."""

    def __init__(self, snippets: Snippets, device: torch.device, seed: int) -> None:
        self.rows = TABLE**2
        self.frames, self.lengths = (torch.from_numpy(part).to(device) for part in snippets)
        clips = (torch.from_numpy(frames[:length]).float() for frames, length in zip(*snippets, strict=True))
        weights = torch.stack([clip.diff(dim=0).square().mean() for clip in clips]).clamp(0.25, 100).sqrt().double()
        self.cumulative = (weights.cumsum(0) / weights.sum()).float().to(device)
        self.tables = torch.rand(2, TABLE, DRAWS, generator=torch.Generator().manual_seed(seed)).to(device)
        self.offsets = torch.tensor(OFFSETS, device=device)
        self.strides = torch.tensor(STRIDES, device=device)

    def __len__(self) -> int:
        return self.rows

    def __getitem__(self, indices: Tensor) -> tuple[Tensor, Condition]:
        indices = indices.to(self.frames.device, non_blocking=True)
        draws = (self.tables[0, indices % TABLE] + self.tables[1, indices // TABLE]).frac().T
        with torch.autocast(indices.device.type, enabled=False):
            frames, times = self._triples(*draws[:5])
            new, previous, other = _relit(_cropped(frames, times, draws[5:13]), times, draws[13:]).split(1, dim=1)
            offset = times[:, 2].float()
            return SCALE * (new - baseline(previous, other, offset)), (torch.cat([previous, other], dim=1), offset)

    def first(self, rows: int) -> "Examples":
        some = copy(self)
        some.rows = rows
        return some

    def _triples(self, which: Tensor, far: Tensor, fast: Tensor, when: Tensor, back: Tensor) -> tuple[Tensor, Tensor]:
        """The new, the previous and the other frame of each row, and their times."""
        snippet = torch.searchsorted(self.cumulative, which.contiguous()).clamp(max=len(self.frames) - 1)
        last = self.lengths[snippet] - 1
        offset = self.offsets[(far * len(OFFSETS)).long()].clamp(1 - last, last)
        span = torch.where(offset < 0, 1 - offset, offset)
        stride = self.strides[(fast * len(STRIDES)).long()].minimum(last // span).minimum((8 // span).clamp(min=1))
        times = torch.stack([torch.ones_like(offset), torch.zeros_like(offset), offset], dim=1)
        start = (when * (last - span * stride + 1)).long()
        places = start[:, None] + (times - offset.clamp(max=0)[:, None]) * stride[:, None]
        places = torch.where(back[:, None] < REVERSED, last[:, None] - places, places)
        return self.frames[snippet[:, None], places] / 255, times


def _cropped(frames: Tensor, times: Tensor, draws: Tensor) -> Tensor:
    """A square of each frame, perhaps mirrored, transposed or panning. One that does not pan is not resampled."""
    side = frames.shape[-1]
    corner, mirror, pan = draws[:6].T.split(2, dim=1)
    transposed, panned = draws[6:]
    velocity = (2 * pan - 1) * (PAN / PANNED) * torch.where(panned < PANNED, panned, 0)[:, None]
    centre = (corner * (side - CROP + 1)).floor()[:, None] + CROP / 2 + velocity[:, None] * (times[..., None] - 1)
    along = torch.arange(0.5 - CROP / 2, CROP / 2, device=frames.device)
    square = torch.stack(torch.meshgrid(along, along, indexing="xy"), dim=-1)
    square = torch.where(transposed.view(-1, 1, 1, 1) < TRANSPOSED, square.flip(-1), square)
    square = torch.where(mirror[:, None, None] < 0.5, -square, square)
    grid = (centre[:, :, None, None] + square[:, None]).flatten(0, 1) * (2 / side) - 1
    crops = functional.grid_sample(frames.view(-1, 1, side, side), grid, "bicubic", "reflection", align_corners=False)
    return crops.view(-1, 3, CROP, CROP)


def _relit(frames: Tensor, times: Tensor, draws: Tensor) -> Tensor:
    contrast, brightness, inverted, drift, drifting = draws
    rate = (2 * drift - 1) * (DRIFT / DRIFTING) * torch.where(drifting < DRIFTING, drifting, 0)
    frames = frames * (1 + rate[:, None] * times)[..., None, None]
    gain = (0.6 + 0.6 * contrast) * torch.where(inverted < INVERTED, -1, 1)
    return (frames - 0.5) * gain.view(-1, 1, 1, 1) + (0.4 + 0.2 * brightness).view(-1, 1, 1, 1)


class Guided:
    """The same rows with the field's guide as their condition, so that a reversal works it out once for each."""

    def __init__(self, examples: Examples, field: Field, bf16: bool) -> None:
        self.examples = examples
        self.field = field
        self.bf16 = bf16

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, indices: Tensor) -> tuple[Tensor, tuple[Tensor, ...]]:
        samples, condition = self.examples[indices]
        with torch.autocast(samples.device.type, torch.bfloat16, enabled=self.bf16):
            guide: Guide = self.field.guide(condition)
        return samples, tuple(guide)
