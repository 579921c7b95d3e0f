"""The three stages of CNP-Flow. Each trains its model in place, on the device that the model is on."""

from pathlib import Path

import torch
from torch import Tensor, nn

from cnp_planner import schema

from .checkpoints import Checkpoint
from .data import Data, check_samples, count_rows, fetch, index_batches, take
from .distributed import process_count, rank, sum_over_processes
from .losses import flow_matching_loss, predictor_loss
from .optimisation import Progress, ProgressCallback, optimise, report, trainable_parameters
from .placement import Placement, mode
from .schedule import Schedule, check_schedule
from .solvers import Field, FixedStep, Solver, check_solver, integrate
from .sources import GaussianSource, NoisePredictor, Source

KL_WEIGHT = 0.01
REVERSAL = FixedStep(8, "midpoint")


def train(
    field: nn.Module,
    predictor: NoisePredictor,
    data: Data,
    *,
    pretraining: Schedule,
    fitting: Schedule,
    finetuning: Schedule,
    reversal: Solver = REVERSAL,
    kl_weight: float = KL_WEIGHT,
    progress: ProgressCallback | None = None,
    checkpoints: str | Path | None = None,
) -> None:
    """Run all three stages. Reversal takes its batch size and precision from `pretraining`.

    Given a folder of `checkpoints`, each stage saves itself there, and the same call carries on after a kill.
    """
    for schedule in (pretraining, fitting, finetuning):
        check_schedule(schedule)
    check_solver(reversal)
    _check_fitting(predictor, kl_weight)

    pretrain(field, data, pretraining, progress=progress, checkpoints=checkpoints)
    if not Checkpoint(checkpoints, "fit_predictor", predictor, fitting).restore_if_finished():
        z = reverse(field, data, reversal, batch_size=pretraining.batch_size, bf16=pretraining.bf16, progress=progress)
        fit_predictor(predictor, data, z, fitting, kl_weight=kl_weight, progress=progress, checkpoints=checkpoints)
    finetune(field, predictor, data, finetuning, progress=progress, checkpoints=checkpoints)


def pretrain(
    field: nn.Module,
    data: Data,
    schedule: Schedule,
    *,
    progress: ProgressCallback | None = None,
    checkpoints: str | Path | None = None,
) -> float:
    """Stage 1: flow matching from N(0, I). Returns the final loss."""
    return _match_flow("pretrain", field, GaussianSource(), data, schedule, progress, checkpoints)


@torch.no_grad()
def reverse(
    field: Field,
    data: Data,
    solver: Solver = REVERSAL,
    *,
    batch_size: int = 1024,
    bf16: bool = False,
    progress: ProgressCallback | None = None,
) -> Tensor:
    """Carry every target back to t = 0 under its own condition. Returns z, on the device that stores the targets.

    Processes take the batches in turn, and each returns all of z.
    """
    batches = list(index_batches(data, batch_size))
    processes = process_count()
    example, _ = fetch(data, batches[0][:1])
    placement = Placement.of(field, example)
    z = example.new_zeros((len(data), *example.shape[1:]), dtype=placement.dtype)
    with mode(field, training=False):
        for turn, indices in enumerate(batches[rank() :: processes], start=1):
            targets, condition = fetch(data, indices)
            x1 = placement.move(targets)
            condition = placement.move_condition(condition)
            with placement.autocast(bf16):
                x0 = integrate(field, x1, condition, solver, backward=True)
            first = int(indices[0])
            last = int(indices[-1])
            if not x0.isfinite().all():
                raise FloatingPointError(f"reverse: rows {first} to {last} gave a non-finite result")
            z[first : last + 1] = x0
            report(progress, Progress("reverse", min(turn * processes * batch_size, len(data)), len(data)))
    return sum_over_processes(z)


def fit_predictor(
    predictor: NoisePredictor,
    data: Data,
    z: Tensor,
    schedule: Schedule,
    *,
    kl_weight: float = KL_WEIGHT,
    progress: ProgressCallback | None = None,
    checkpoints: str | Path | None = None,
) -> float:
    """Stage 2: fit the CNP to the reversed targets z, one for each row of the data. Returns the final loss."""
    _check_fitting(predictor, kl_weight)
    check_samples(z)
    if len(z) != count_rows(data):
        raise ValueError(f"z has {len(z)} rows but the data has {len(data)}")
    placement = Placement.of(predictor)

    def batch_loss(indices: Tensor, generator: torch.Generator) -> Tensor:
        _, condition = fetch(data, indices)
        mean, log_variance = predictor.moments(placement.move_condition(condition))
        return predictor_loss(mean, log_variance, placement.move(take(z, indices)), kl_weight)

    return optimise("fit_predictor", predictor, batch_loss, len(data), schedule, progress, checkpoints)


def finetune(
    field: nn.Module,
    source: Source,
    data: Data,
    schedule: Schedule,
    *,
    progress: ProgressCallback | None = None,
    checkpoints: str | Path | None = None,
) -> float:
    """Stage 3: flow matching from a frozen source, the CNP or a control. Returns the final loss."""
    return _match_flow("finetune", field, source, data, schedule, progress, checkpoints)


def _match_flow(
    stage: str,
    field: nn.Module,
    source: Source,
    data: Data,
    schedule: Schedule,
    progress: ProgressCallback | None,
    checkpoints: str | Path | None,
) -> float:
    placement = Placement.of(field)

    def batch_loss(indices: Tensor, generator: torch.Generator) -> Tensor:
        targets, condition = fetch(data, indices)
        x1 = placement.move(targets)
        condition = placement.move_condition(condition)
        with torch.no_grad():
            x0 = source(placement.noise(x1.shape, generator), condition)
        t = torch.rand(len(x1), generator=generator, device=x1.device, dtype=x1.dtype)
        return flow_matching_loss(field, x0, x1, t, condition)

    with mode(source, training=False):
        return optimise(stage, field, batch_loss, count_rows(data), schedule, progress, checkpoints)


def _check_fitting(predictor: NoisePredictor, kl_weight: float) -> None:
    if not isinstance(predictor, NoisePredictor):
        raise ValueError(f"the predictor must be a NoisePredictor(network), got {type(predictor).__name__}")
    trainable_parameters(predictor)
    schema.non_negative(kl_weight, "kl_weight")
