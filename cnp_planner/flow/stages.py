"""The three stages of CNP-Flow. Each trains its model in place, on the device that the model is on."""

import torch
from torch import Tensor, nn

from .checks import check_non_negative
from .data import Data, check_samples, count_rows, fetch, index_batches, take
from .losses import flow_matching_loss, predictor_loss
from .optimisation import Progress, ProgressCallback, Schedule, check_schedule, optimise, trainable_parameters
from .placement import Placement, mode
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
) -> None:
    """Run all three stages. Reversal takes its batch size and precision from `pretraining`."""
    for schedule in (pretraining, fitting, finetuning):
        check_schedule(schedule)
    check_solver(reversal)
    _check_fitting(predictor, kl_weight)

    pretrain(field, data, pretraining, progress=progress)
    z = reverse(field, data, reversal, batch_size=pretraining.batch_size, bf16=pretraining.bf16, progress=progress)
    fit_predictor(predictor, data, z, fitting, kl_weight=kl_weight, progress=progress)
    finetune(field, predictor, data, finetuning, progress=progress)


def pretrain(field: nn.Module, data: Data, schedule: Schedule, *, progress: ProgressCallback | None = None) -> float:
    """Stage 1: flow matching from N(0, I). Returns the final loss."""
    return _match_flow("pretrain", field, GaussianSource(), data, schedule, progress)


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
    """Carry every target back to t = 0 under its own condition. Returns z, on the device that stores the targets."""
    z, done = torch.empty(0), 0
    with mode(field, training=False):
        for indices in index_batches(data, batch_size):
            targets, condition = fetch(data, indices)
            placement = Placement.of(field, targets)
            x1, condition = placement.move(targets), placement.move_condition(condition)
            with placement.autocast(bf16):
                x0 = integrate(field, x1, condition, solver, backward=True)
            if not x0.isfinite().all():
                raise FloatingPointError(f"reverse: rows {done} to {done + len(x0) - 1} gave a non-finite result")
            if done == 0:
                z = targets.new_empty((len(data), *x0.shape[1:]), dtype=x0.dtype)
            z[done : done + len(x0)] = x0
            done += len(x0)
            if progress is not None:
                progress(Progress("reverse", done, len(data)))
    return z


def fit_predictor(
    predictor: NoisePredictor,
    data: Data,
    z: Tensor,
    schedule: Schedule,
    *,
    kl_weight: float = KL_WEIGHT,
    progress: ProgressCallback | None = None,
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

    return optimise("fit_predictor", predictor, batch_loss, len(data), schedule, progress)


def finetune(
    field: nn.Module, source: Source, data: Data, schedule: Schedule, *, progress: ProgressCallback | None = None
) -> float:
    """Stage 3: flow matching from a frozen source, the CNP or a control. Returns the final loss."""
    return _match_flow("finetune", field, source, data, schedule, progress)


def _match_flow(
    stage: str, field: nn.Module, source: Source, data: Data, schedule: Schedule, progress: ProgressCallback | None
) -> float:
    placement = Placement.of(field)

    def batch_loss(indices: Tensor, generator: torch.Generator) -> Tensor:
        targets, condition = fetch(data, indices)
        x1, condition = placement.move(targets), placement.move_condition(condition)
        with torch.no_grad():
            x0 = source(placement.noise(x1.shape, generator), condition)
        t = torch.rand(len(x1), generator=generator, device=x1.device, dtype=x1.dtype)
        return flow_matching_loss(field, x0, x1, t, condition)

    with mode(source, training=False):
        return optimise(stage, field, batch_loss, count_rows(data), schedule, progress)


def _check_fitting(predictor: NoisePredictor, kl_weight: float) -> None:
    if not isinstance(predictor, NoisePredictor):
        raise ValueError(f"the predictor must be a NoisePredictor(network), got {type(predictor).__name__}")
    trainable_parameters(predictor)
    check_non_negative("kl_weight", kl_weight)
