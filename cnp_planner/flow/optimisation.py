"""The optimisation loop that every stage shares."""

import math
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from .checkpoints import Checkpoint
from .distributed import adopt_leaders_buffers, data_parallel, is_leader, process_count, rank, sum_over_processes
from .placement import Placement, mode
from .schedule import Schedule, check_schedule

REPORT_INTERVAL = 50
"""Steps between readings of the loss. A reading waits for the device."""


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


def report(callback: ProgressCallback | None, progress: Progress) -> None:
    if callback is not None and is_leader():
        callback(progress)


def trainable_parameters(model: nn.Module) -> list[nn.Parameter]:
    parameters = [p for p in model.parameters() if p.requires_grad] if isinstance(model, nn.Module) else []
    if not parameters:
        raise ValueError(f"training needs a torch.nn.Module with trainable parameters, got {type(model).__name__}")
    return parameters


@contextmanager
def _seeded(name: str, device: torch.device) -> Iterator[tuple[torch.Generator, torch.Generator]]:
    """Generators for the rows, alike in every process, and for this process's noise, all decided by the name.

    Layers such as dropout draw from torch's global generator, so that is seeded too, and restored afterwards.
    """

    def seed(generator: torch.Generator, stream: str) -> torch.Generator:
        return generator.manual_seed(zlib.crc32(f"{name} {stream}".encode()))

    gpus = [device.index] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus):
        for generator in (torch.default_generator, *(torch.cuda.default_generators[gpu] for gpu in gpus)):
            seed(generator, f"layers {rank()}")
        yield seed(torch.Generator(), "rows"), seed(torch.Generator(device), f"noise {rank()}")


@torch.enable_grad()
def optimise(
    stage: str,
    model: nn.Module,
    batch_loss: BatchLoss,
    rows: int,
    schedule: Schedule,
    progress: ProgressCallback | None,
    checkpoints: str | Path | None,
) -> float:
    """Minimise the loss on batches drawn uniformly with replacement, and return its last reported mean.

    The generators are seeded afresh from the step at each report, so a checkpoint's step and seed are their state.
    """
    check_schedule(schedule)
    if schedule.batch_size < (processes := process_count()):
        raise ValueError(f"batch_size must be at least the number of processes, {processes}, got {schedule.batch_size}")
    optimisers = schedule.optimisers(trainable_parameters(model))
    checkpoint = Checkpoint(checkpoints, stage, model, schedule)
    start, loss = checkpoint.restore(optimisers)
    if start == schedule.steps:
        return loss
    placement = Placement.of(model)
    shared_loss = data_parallel(model, batch_loss)

    def take_step(step: int, index_generator: torch.Generator, noise_generator: torch.Generator) -> Tensor:
        indices = torch.randint(rows, (schedule.batch_size,), generator=index_generator)[rank() :: processes]
        with placement.autocast(schedule.bf16):
            share = shared_loss(indices, noise_generator) * (len(indices) / schedule.batch_size)
        (share * processes).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = schedule.rate(step)
            optimiser.step()
            optimiser.zero_grad()
        return share.detach()

    model.zero_grad()
    for first in range(start, schedule.steps, REPORT_INTERVAL):
        done = min(first + REPORT_INTERVAL, schedule.steps)
        with mode(model, training=True), _seeded(f"{stage} {schedule.seed} {first}", placement.device) as generators:
            shares = torch.stack([take_step(step, *generators) for step in range(first, done)])
        loss = sum_over_processes(shares).mean().item()
        if not math.isfinite(loss):
            raise FloatingPointError(
                f"{stage}: the loss is {loss} by step {done}; check that the data is finite, or lower the learning rate"
            )
        checkpoint.save_if_due(optimisers, done, loss)
        report(progress, Progress(stage, done, schedule.steps, loss))
    adopt_leaders_buffers(model)
    return loss
