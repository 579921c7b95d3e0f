"""The three stages of CNP-Flow on expert data, sized to a budget of time."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import llvmlite.binding
import numpy as np
import torch
from torch import nn

from cnp_planner import flow
from cnp_planner.flow.distributed import process_count, sum_over_processes
from cnp_planner.learning.coding import Coding, fit_coding
from cnp_planner.learning.networks import Design, Field, Moments
from cnp_planner.learning.shards import Shard
from cnp_planner.planning.model import feature_count
from cnp_planner.world.robot import Robot

BATCH, LEARNING_RATE, WEIGHT_DECAY = 2048, 2.5e-3, 0.1
PRETRAINING, FITTING, FINETUNING = 0.2, 0.15, 0.7  # Steps of each stage, as shares of those that the budget buys.
REVERSAL = flow.FixedStep(4, "midpoint")
REVERSED_ROW_COST = 2.7  # Rows of training.
CODING_ROWS = 100_000
LEAST_STEPS = 20


class Examples(NamedTuple):
    pairs: flow.Pairs
    coding: Coding


def load_examples(robot: Robot, shards: Iterable[Shard], probes: np.ndarray, size: int) -> Examples:
    parts = [shard.examples(robot, probes) for shard in shards]
    detours = np.concatenate([part[1] for part in parts])
    features, end = np.empty((len(detours), feature_count(probes)), np.float16), len(detours)
    while parts:  # Letting go of each part as it is copied halves the memory needed.
        part = parts.pop()[0]
        features[end - len(part) : end], end = part, end - len(part)
    if not len(detours):
        raise ValueError("the expert found no motion to learn from")
    coding = fit_coding(robot, detours[:CODING_ROWS], size)
    return Examples(flow.Pairs(coding.encode(detours), features), coding)


def networks(design: Design, probes: np.ndarray, seed: int) -> tuple[Field, flow.NoisePredictor]:
    """Fresh networks, on the GPU if there is one."""
    features = feature_count(probes)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        field, predictor = Field(design, features), flow.NoisePredictor(Moments(design, features))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    return field.to(device), predictor.to(device)


@cache
def _cpu_has_bf16() -> bool:
    return bool(llvmlite.binding.get_host_cpu_features().get("avx512bf16"))


def schedule(steps: float, seed: int, batch: int = BATCH) -> flow.Schedule:
    # Without instructions for it, bfloat16 is far slower than float32.
    bf16 = torch.cuda.is_bf16_supported() if torch.cuda.is_available() else _cpu_has_bf16()
    return flow.Schedule(
        max(round(steps), 1),
        batch_size=batch,
        learning_rate=LEARNING_RATE,
        weight_decay=WEIGHT_DECAY,
        seed=seed,
        bf16=bf16,
        optimiser="muon",
    )


def affordable_steps(field: nn.Module, data: flow.Pairs, seconds: float) -> int:
    """How many steps fit in the time, besides the reversal. It is measured by training this field, so discard that."""
    flow.pretrain(field, data, schedule(3, 0))
    began = perf_counter()
    flow.pretrain(field, data, schedule(LEAST_STEPS, 0))
    spent = sum_over_processes(torch.tensor([perf_counter() - began])).item() / process_count()  # All must agree.
    return max(int((seconds - spent) / spent * LEAST_STEPS - REVERSED_ROW_COST * len(data) / BATCH), LEAST_STEPS)


def fit(
    field: Field,
    predictor: flow.NoisePredictor,
    data: flow.Pairs,
    steps: int,
    seed: int,
    checkpoints: Path,
    progress: flow.ProgressCallback,
) -> None:
    flow.train(
        field,
        predictor,
        data,
        pretraining=schedule(PRETRAINING * steps, seed),
        fitting=schedule(FITTING * steps, seed),
        finetuning=schedule(FINETUNING * steps, seed),
        reversal=REVERSAL,
        checkpoints=checkpoints,
        progress=progress,
    )
