"""The three stages of CNP-Flow within a budget, with progress bars.

As each stage begins, it takes its share of the steps that are left: those of the budget, or those that fit in the time
left at the field's measured pace. The work folder keeps that choice, so a resumed stage has the same schedule.
"""

from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from time import perf_counter

import torch
from torch import Tensor, nn
from tqdm import tqdm

from . import stages
from .checkpoints import Checkpoint
from .data import Data
from .distributed import process_count, sum_over_processes
from .optimisation import Progress, ProgressCallback
from .placement import Placement, has_bf16
from .schedule import Schedule
from .sources import NoisePredictor
from .work import STAGES, WorkFolder

WARM_UP_STEPS = 2
TRIAL_STEPS = 10
LEAST_STEPS = 20  # Over all stages, however short the time.
USABLE_TIME = 0.94  # The share of the time left that the last stage plans for, in case the machine slows down.
RESERVE = 2.0  # Seconds, for saving the model.

Reversal = Callable[[Schedule, ProgressCallback], tuple[Data, Tensor]]
"""Given the schedule of stage 1, once that has run: the rows that the CNP is fitted to, and their reversed targets."""


@dataclass(frozen=True)
class Recipe:
    """How one kind of model trains. `shares` are the steps of the three stages, in proportion."""

    shares: tuple[float, float, float]
    learning_rate: float
    weight_decay: float
    emulated_bf16: bool = False

    def schedule(self, steps: int, batch_size: int, seed: int, device: torch.device) -> Schedule:
        return Schedule(
            steps,
            batch_size=batch_size,
            learning_rate=self.learning_rate,
            weight_decay=self.weight_decay,
            seed=seed,
            bf16=has_bf16(device, emulated=self.emulated_bf16),
            optimiser="muon",
        )


class _OutOfTime(Exception):
    """Ends the last stage early, where the machine has slowed down since its steps were planned."""


class Trainer:
    """Trains a field and its CNP in place. `batch_size` is the total over all processes."""

    def __init__(self, field: nn.Module, data: Data, work: WorkFolder, recipe: Recipe, batch_size: int) -> None:
        self.field = field
        self.data = data
        self.work = work
        self.recipe = recipe
        self.batch_size = batch_size
        self._device = Placement.of(field).device
        self._alone = process_count() == 1  # In a group only the leader is told of progress, and all must act alike.
        self._pace: float | None = None  # Seconds for a step of the field.
        self._bar = tqdm(disable=True)

    def train(self, predictor: NoisePredictor, reversal: Reversal) -> None:
        """A stage that the work folder has finished is only loaded."""
        checkpoints = self.work.checkpoints
        pretraining = self._schedule("pretrain")
        stages.pretrain(self.field, self.data, pretraining, progress=self._follow, checkpoints=checkpoints)

        if not self._restore_if_finished("fit_predictor", predictor):
            rows, z = reversal(pretraining, self._follow)
            fitting = self._schedule("fit_predictor")
            stages.fit_predictor(predictor, rows, z, fitting, progress=self._follow, checkpoints=checkpoints)

        finetuning = self._schedule("finetune")
        with suppress(_OutOfTime):
            stages.finetune(
                self.field, predictor, self.data, finetuning, progress=self._follow, checkpoints=checkpoints
            )

    def _restore_if_finished(self, stage: str, network: nn.Module) -> bool:
        if stage not in self.work.state.plan:
            return False
        return Checkpoint(self.work.checkpoints, stage, network, self._schedule(stage)).restore_if_finished()

    def _schedule(self, stage: str) -> Schedule:
        plan = self.work.state.plan
        if stage not in plan:
            shares_left = self.recipe.shares[STAGES.index(stage) :]
            steps = round(self._steps_left(stage) * shares_left[0] / sum(shares_left))
            plan[stage] = (max(steps, 1), self.batch_size)
            self.work.save()
        steps, batch_size = plan[stage]
        return self.recipe.schedule(steps, batch_size, self.work.seed, self._device)

    def _steps_left(self, stage: str) -> float:
        planned = sum(steps for steps, _ in self.work.state.plan.values())
        if self.work.budget.steps is not None:
            return self.work.budget.steps - planned
        self._pace = self._pace or self._trial_pace()
        seconds = self.work.seconds_left() - RESERVE
        if stage == "finetune":
            seconds *= USABLE_TIME
        agreed = sum_over_processes(torch.tensor([seconds / self._pace])).item() / process_count()
        return max(agreed, LEAST_STEPS - planned)

    def _trial_pace(self) -> float:
        """Measured on a copy of the field."""
        field = deepcopy(self.field)
        stages.pretrain(field, self.data, self.recipe.schedule(WARM_UP_STEPS, self.batch_size, 0, self._device))
        began = perf_counter()
        stages.pretrain(field, self.data, self.recipe.schedule(TRIAL_STEPS, self.batch_size, 0, self._device))
        return (perf_counter() - began) / TRIAL_STEPS

    def _follow(self, progress: Progress) -> None:
        """Show the progress, note the time spent, and stop a last stage that has run out of time."""
        if self._bar.disable:
            self._bar = tqdm(desc=progress.stage, total=progress.total, initial=progress.done, mininterval=1)
            self._first_done = progress.done
            self._first_time = perf_counter()
        elif self._alone and progress.stage == "pretrain":
            self._pace = (perf_counter() - self._first_time) / (progress.done - self._first_done)
        self._bar.set_postfix({} if progress.loss is None else {"loss": progress.loss}, refresh=False)
        if self._bar.update(progress.done - self._bar.n):  # True about once a second.
            self.work.save()
        finished = progress.done == progress.total
        late = progress.stage == "finetune" and self._alone and self.work.seconds_left() < 0
        if finished or late:
            self._bar.close()
            self.work.state.done[progress.stage] = progress.done
            self.work.save()
        if late and not finished:
            raise _OutOfTime
