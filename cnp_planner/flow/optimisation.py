"""The optimisation loop that every stage shares."""

import math
import zlib
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import torch
from torch import Tensor, nn

from .checks import check_integer, check_non_negative, check_positive
from .placement import Placement, mode

REPORT_INTERVAL = 50
"""Steps between readings of the loss. A reading waits for the device."""


@dataclass(frozen=True)
class Schedule:
    """How one stage trains: AdamW, with a linear warm-up and then a cosine decay towards 0.

    `warmup` is the share of the steps spent warming up. `bf16` runs the networks under bfloat16 autocast; the
    weights and losses keep their precision.
    """

    steps: int
    _: KW_ONLY
    batch_size: int = 256
    learning_rate: float = 1e-3
    warmup: float = 0.05
    weight_decay: float = 0.0
    seed: int = 0
    bf16: bool = False

    def __post_init__(self) -> None:
        check_integer("steps", self.steps)
        check_integer("batch_size", self.batch_size)
        check_positive("learning_rate", self.learning_rate)
        check_non_negative("warmup", self.warmup)
        if self.warmup > 1:
            raise ValueError(f"warmup is a share of the steps, from 0 to 1, got {self.warmup!r}")
        check_non_negative("weight_decay", self.weight_decay)
        check_integer("seed", self.seed, minimum=0)

    def rate(self, step: int) -> float:
        """The learning rate of a step, counted from 0."""
        warmup_steps = round(self.warmup * self.steps)
        if step < warmup_steps:
            return self.learning_rate * (step + 1) / warmup_steps
        return self.learning_rate * 0.5 * (1 + math.cos(math.pi * (step - warmup_steps) / (self.steps - warmup_steps)))


@dataclass(frozen=True)
class Progress:
    """What a progress callback is told. Reversal counts rows and has no loss; the other stages count steps."""

    stage: str
    done: int
    total: int
    loss: float | None = None


ProgressCallback = Callable[[Progress], object]
BatchLoss = Callable[[Tensor, torch.Generator], Tensor]
"""The loss on the rows at some CPU indices, given a generator on the model's device."""


def check_schedule(schedule: Schedule) -> None:
    if not isinstance(schedule, Schedule):
        raise ValueError(f"expected a Schedule, such as Schedule(steps=1000), got {schedule!r}")


def trainable_parameters(model: nn.Module) -> list[nn.Parameter]:
    parameters = [p for p in model.parameters() if p.requires_grad] if isinstance(model, nn.Module) else []
    if not parameters:
        raise ValueError(f"training needs a torch.nn.Module with trainable parameters, got {type(model).__name__}")
    return parameters


def _generator(stream: str, seed: int, device: torch.device | str) -> torch.Generator:
    """Each named stream differs, so stages that share a seed do not replay each other's batches."""
    return torch.Generator(device).manual_seed(zlib.crc32(f"{stream} {seed}".encode()))


@torch.enable_grad()
def optimise(
    stage: str,
    model: nn.Module,
    batch_loss: BatchLoss,
    rows: int,
    schedule: Schedule,
    progress: ProgressCallback | None,
) -> float:
    """Minimise the loss on batches drawn uniformly with replacement, and return its last reported mean."""
    check_schedule(schedule)
    optimiser = torch.optim.AdamW(trainable_parameters(model), weight_decay=schedule.weight_decay, fused=True)
    placement = Placement.of(model)
    index_generator = _generator(f"{stage} rows", schedule.seed, "cpu")
    noise_generator = _generator(f"{stage} noise", schedule.seed, placement.device)

    def take_step(step: int) -> Tensor:
        indices = torch.randint(rows, (schedule.batch_size,), generator=index_generator)
        with placement.autocast(schedule.bf16):
            loss = batch_loss(indices, noise_generator)
        loss.backward()
        optimiser.param_groups[0]["lr"] = schedule.rate(step)
        optimiser.step()
        optimiser.zero_grad()
        return loss.detach()

    optimiser.zero_grad()
    for first in range(0, schedule.steps, REPORT_INTERVAL):
        done = min(first + REPORT_INTERVAL, schedule.steps)
        with mode(model, training=True):
            loss = torch.stack([take_step(step) for step in range(first, done)]).mean().item()
        if not math.isfinite(loss):
            raise FloatingPointError(
                f"{stage}: the loss is {loss} by step {done}; check that the data is finite, or lower the learning rate"
            )
        if progress is not None:
            progress(Progress(stage, done, schedule.steps, loss))
    return loss
