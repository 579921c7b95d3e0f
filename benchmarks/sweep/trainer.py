"""Training the arms of one study with one seed. A stage that several arms share runs once."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import cache
from itertools import count
from time import thread_time
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from cnp_planner import flow
from cnp_planner.flow.placement import best_device
from cnp_planner.learning import fitting
from cnp_planner.learning.networks import Design, Field, Moments
from sweep.studies import BATCH, LEARNING_RATE, Arm

Network = TypeVar("Network", bound=nn.Module)


class Trained(NamedTuple):
    field: Field
    source: nn.Module
    seconds: float  # Of every stage that it needed, shared or not, and of the reversal.


class Trainer:
    """Fields of one design start from the same weights, and every arm with stage 3 takes `steps` in all."""

    def __init__(self, design: Design, data: flow.Pairs, steps: int, seed: int) -> None:
        assert isinstance(data.condition, Tensor)
        self.design, self.data, self.conditions, self.steps, self.seed = design, data, data.condition, steps, seed
        self._pretrained, self._reversed, self._fitted = cache(self._pretrain), cache(self._reverse), cache(self._fit)

    def train(self, arm: Arm) -> Trained:
        if arm.recipe == "gaussian":
            return self._pretrained(self.design, self.steps)
        if arm.recipe == "wide":
            return self._pretrained(widened(self.design, self.conditions.shape[1]), self.steps)
        first, second, third = arm.steps(self.steps)
        fitted = self._fitted(first, second, arm.reversal_steps, arm.kl_weight, arm.predictor_sees_scene)
        if arm.recipe == "untuned":
            return fitted
        began, (field, source, seconds) = thread_time(), deepcopy(fitted)
        if arm.recipe == "scaled":
            assert isinstance(source, flow.NoisePredictor)
            source = flow.GaussianSource(flow.average_variance(source, self.data))
        flow.finetune(field, source, self.data, self._schedule(third))
        return Trained(field, source, seconds + thread_time() - began)

    def _pretrain(self, design: Design, steps: int) -> Trained:
        began, field = thread_time(), self._fresh(Field, design)
        flow.pretrain(field, self.data, self._schedule(steps))
        return Trained(field, flow.GaussianSource(), thread_time() - began)

    def _reverse(self, pretraining: int, steps: int) -> tuple[Tensor, float]:
        """The encoder does not depend on time, so it runs once for each row."""
        field, _, seconds = self._pretrained(self.design, pretraining)
        began, solver = thread_time(), replace(fitting.REVERSAL, steps=steps)
        with torch.no_grad():
            context = torch.cat([field.encoder(rows.float()) for rows in self.conditions.split(BATCH)])
        z = flow.reverse(field.trunk, flow.Pairs(self.data.targets, context), solver, bf16=self._schedule(1).bf16)
        return z, seconds + thread_time() - began

    def _fit(self, pretraining: int, steps: int, reversal_steps: int, kl_weight: float, sees_scene: bool) -> Trained:
        z, seconds = self._reversed(pretraining, reversal_steps)
        began = thread_time()
        predictor = flow.NoisePredictor(self._fresh(Moments, replace(self.design, predictor_sees_scene=sees_scene)))
        flow.fit_predictor(predictor, self.data, z, self._schedule(steps), kl_weight=kl_weight)
        return Trained(self._pretrained(self.design, pretraining).field, predictor, seconds + thread_time() - began)

    def _fresh(self, network: Callable[[Design, int], Network], design: Design) -> Network:
        torch.manual_seed(self.seed)
        return network(design, self.conditions.shape[1])

    def _schedule(self, steps: int) -> flow.Schedule:
        recipe = replace(fitting.RECIPE, learning_rate=LEARNING_RATE)
        return recipe.schedule(steps, BATCH, self.seed, best_device())


def parameters(*networks: nn.Module) -> int:
    return sum(weights.numel() for network in networks for weights in network.parameters())


def widened(design: Design, features: int) -> Design:
    """The design whose field alone, by a wider encoder, has the parameters and the view of this field and its CNP."""
    seeing = replace(design, field_sees_scene=design.field_sees_scene or design.predictor_sees_scene)
    # Widths that are multiples of 4 keep the matrix products quick.
    wider = (replace(seeing, encoder=tuple(width + more for width in design.encoder)) for more in count(0, 4))
    with torch.device("meta"):
        wanted = parameters(Field(design, features), Moments(design, features))
        return next(candidate for candidate in wider if parameters(Field(candidate, features)) >= wanted)
