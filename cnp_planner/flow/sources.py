"""Source distributions, each a map from standard normal noise and a condition to the flow's start x0."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from cnp_planner import schema

from .data import Condition, Data, condition_rows, fetch, index_batches
from .placement import Placement, mode

Source = Callable[[Tensor, Any], Tensor]
"""source(noise, condition) gives x0, shaped like the noise. It draws no random numbers of its own."""


class GaussianSource(nn.Module):
    """N(0, variance I), whatever the condition."""

    def __init__(self, variance: float = 1.0) -> None:
        super().__init__()
        schema.positive(variance, "variance")
        self.variance = float(variance)

    def forward(self, noise: Tensor, condition: Condition) -> Tensor:
        return math.sqrt(self.variance) * noise


class NoisePredictor(nn.Module):
    """The conditional noise predictor (CNP): the source N(mu(C), s2(C) I).

    `network(condition)` gives mu, of shape (batch, *sample shape), and log s2, of shape (batch,) or (batch, 1).
    """

    def __init__(self, network: Callable[[Any], tuple[Tensor, Tensor]]) -> None:
        super().__init__()
        self.network = network

    def moments(self, condition: Condition) -> tuple[Tensor, Tensor]:
        """The mean and the (batch,) log-variance, in float32 or better even under autocast."""
        rows = condition_rows(condition)
        output = self.network(condition)
        if not isinstance(output, tuple | list) or len(output) != 2:
            raise ValueError("the predictor's network must return the pair (mean, log_variance)")
        mean, log_variance = output
        if mean.shape[:1] != (rows,) or log_variance.shape[:1] != (rows,) or math.prod(log_variance.shape[1:]) != 1:
            raise ValueError(
                f"the predictor's network must give one mean and one log-variance for each of {rows} conditions, "
                f"got shapes {tuple(mean.shape)} and {tuple(log_variance.shape)}"
            )
        dtype = torch.promote_types(mean.dtype, torch.float32)
        return mean.to(dtype), log_variance.to(dtype).reshape(rows)

    def forward(self, noise: Tensor, condition: Condition) -> Tensor:
        mean, log_variance = self.moments(condition)
        check_mean(mean, noise)
        return (mean + per_sample(torch.exp(0.5 * log_variance), noise) * noise).to(noise.dtype)


def check_mean(mean: Tensor, samples: Tensor) -> None:
    if mean.shape[1:] != samples.shape[1:]:
        raise ValueError(
            f"the predictor's mean has shape {tuple(mean.shape[1:])} but a sample has shape {tuple(samples.shape[1:])}"
        )


def per_sample(values: Tensor, samples: Tensor) -> Tensor:
    """View (batch,) values so that they broadcast over the samples' other axes."""
    return values.reshape(-1, *[1] * (samples.ndim - 1))


@torch.no_grad()
def average_variance(predictor: NoisePredictor, data: Data, *, batch_size: int = 1024) -> float:
    """The mean of s2(C) over the data. `GaussianSource` of it is the control that has no learned mean."""
    total = 0.0
    with mode(predictor, training=False):
        for indices in index_batches(data, batch_size):
            targets, condition = fetch(data, indices)
            _, log_variance = predictor.moments(Placement.of(predictor, targets).move_condition(condition))
            total += log_variance.exp().sum().item()
    return total / len(data)
