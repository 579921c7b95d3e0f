"""The two losses. Both are means over the batch and over a sample's d numbers, so their scale is free of d."""

import math

import torch
from torch import Tensor

from .data import Condition
from .solvers import Field, velocity
from .sources import check_mean, per_sample


def flow_matching_loss(field: Field, x0: Tensor, x1: Tensor, t: Tensor, condition: Condition) -> Tensor:
    """|v(x_t, t | C) - (x1 - x0)|^2 / d, at x_t = (1 - t) x0 + t x1."""
    x_t = torch.lerp(x0, x1, per_sample(t, x1))
    return torch.nn.functional.mse_loss(velocity(field, x_t, t, condition), x1 - x0)


def predictor_loss(mean: Tensor, log_variance: Tensor, z: Tensor, kl_weight: float) -> Tensor:
    """(-log N(z; mu, s2 I) + kl_weight KL(N(mu, s2 I) || N(0, I))) / d, for a (batch,) log-variance."""
    check_mean(mean, z)
    log_variance = per_sample(log_variance, z)
    nll = (z - mean).square() * torch.exp(-log_variance) + log_variance + math.log(2 * math.pi)
    kl = mean.square() + torch.exp(log_variance) - 1 - log_variance
    return 0.5 * (nll + kl_weight * kl).mean()
