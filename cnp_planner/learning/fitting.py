"""The three stages of CNP-Flow on expert data."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch

from cnp_planner import flow
from cnp_planner.flow.placement import best_device
from cnp_planner.flow.trainer import Recipe, Trainer
from cnp_planner.flow.work import WorkFolder
from cnp_planner.learning.coding import Coding, fit_coding
from cnp_planner.learning.networks import Design, Field, Moments
from cnp_planner.learning.shards import Shard
from cnp_planner.planning.model import feature_count
from cnp_planner.world.robot import Robot

PRETRAINING = 0.2  # This and the next two are the steps of the stages, in proportion.
FITTING = 0.15
FINETUNING = 0.7
RECIPE = Recipe((PRETRAINING, FITTING, FINETUNING), learning_rate=2.5e-3, weight_decay=0.1, emulated_bf16=True)
BATCH = 2048
REVERSAL = flow.FixedStep(4, "midpoint")
CODING_ROWS = 100_000


class Examples(NamedTuple):
    pairs: flow.Pairs
    coding: Coding


def load_examples(robot: Robot, shards: Iterable[Shard], probes: np.ndarray, size: int) -> Examples:
    parts = [shard.examples(robot, probes) for shard in shards]
    detours = np.concatenate([part[1] for part in parts])
    features = np.empty((len(detours), feature_count(probes)), np.float16)
    end = len(detours)
    while parts:  # Letting go of each part as it is copied halves the memory needed.
        part = parts.pop()[0]
        features[end - len(part) : end] = part
        end -= len(part)
    if not len(detours):
        raise ValueError("the expert found no motion to learn from")
    coding = fit_coding(robot, detours[:CODING_ROWS], size)
    return Examples(flow.Pairs(coding.encode(detours), features), coding)


def networks(design: Design, probes: np.ndarray, seed: int) -> tuple[Field, flow.NoisePredictor]:
    """Fresh networks, on the GPU if there is one."""
    features = feature_count(probes)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        field = Field(design, features)
        predictor = flow.NoisePredictor(Moments(design, features))
    return field.to(best_device()), predictor.to(best_device())


def fit(field: Field, predictor: flow.NoisePredictor, data: flow.Pairs, work: WorkFolder) -> None:
    """Train both networks in place."""

    def reverse_all(pretraining: flow.Schedule, progress: flow.ProgressCallback) -> tuple[flow.Pairs, torch.Tensor]:
        return data, flow.reverse(field, data, REVERSAL, batch_size=BATCH, bf16=pretraining.bf16, progress=progress)

    Trainer(field, data, work, RECIPE, BATCH).train(predictor, reverse_all)
