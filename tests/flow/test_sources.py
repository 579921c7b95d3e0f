import pytest
import torch
from scipy.optimize import brentq
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from cnp_planner import flow


def optimum(z, kl_weight):
    """Where both derivatives vanish: mu = m / (1 + w s2), and w s2^2 + (1 - w) s2 = E|z - mu|^2 / d."""

    def mean(s2):
        return z.mean(0) / (1 + kl_weight * s2)

    s2 = brentq(lambda s2: kl_weight * s2**2 + (1 - kl_weight) * s2 - (z - mean(s2)).square().mean().item(), 1e-3, 10)
    return mean(s2), s2


@pytest.mark.parametrize("kl_weight", [0.0, 0.5])
def test_the_predictor_reaches_its_closed_form_optimum(make_models, kl_weight):
    groups = [torch.tensor([1.0, -2.0, 0.5]) + 0.5 * torch.randn(500, 3), -1 + 1.2 * torch.randn(500, 3)]
    z, condition = torch.cat(groups), torch.eye(2).repeat_interleave(500, dim=0)
    _, predictor = make_models(size=3, conditions=2)
    data = flow.Pairs(torch.zeros_like(z), condition)
    flow.fit_predictor(predictor, data, z, flow.Schedule(500, batch_size=512, learning_rate=0.03), kl_weight=kl_weight)

    means, log_variances = predictor.moments(torch.eye(2))
    best = [optimum(group, kl_weight) for group in groups]
    for mean, log_variance, (best_mean, best_variance) in zip(means, log_variances, best, strict=True):
        assert_close(mean, best_mean, atol=0.03, rtol=0)
        assert log_variance.exp().item() == pytest.approx(best_variance, rel=0.03)
    assert flow.average_variance(predictor, data, batch_size=300) == pytest.approx(log_variances.exp().mean().item())


def test_the_predictor_loss_matches_torch_distributions():
    mean, log_variance, z = torch.randn(5, 2, 3), torch.randn(5), torch.randn(5, 2, 3)
    source = Normal(mean, (0.5 * log_variance).exp()[:, None, None])
    expected = (-source.log_prob(z) + 0.3 * kl_divergence(source, Normal(0.0, 1.0))).mean()
    assert_close(flow.predictor_loss(mean, log_variance, z, 0.3), expected)


def test_sources_shift_and_scale_the_given_noise():
    noise, condition = torch.randn(3, 2), torch.randn(3, 2)
    predictor = flow.NoisePredictor(lambda c: (c, torch.tensor([1.0, 4.0, 9.0]).log()))
    assert_close(flow.GaussianSource()(noise, condition), noise)
    assert_close(flow.GaussianSource(0.25)(noise, condition), noise / 2)
    assert_close(predictor(noise, condition), condition + torch.tensor([[1.0], [2.0], [3.0]]) * noise)


def test_nearby_conditions_give_nearby_sources(make_models, line_data):
    """The field dx/dt = (c, c) reverses the targets to (c, -2c), with their scatter of 0.1."""
    _, predictor = make_models()
    z = flow.reverse(lambda x, t, c: c.expand_as(x), line_data)
    flow.fit_predictor(predictor, line_data, z, flow.Schedule(400, learning_rate=0.05), kl_weight=0)

    def distance(gap):
        here = torch.full((2000, 1), -0.5)
        first, second = (predictor(torch.randn(2000, 2), c) for c in (here, here + gap))
        return (first - second).square().sum(1).mean().sqrt().item()

    for gap in (0.01, 0.3, 1.0):
        assert distance(gap) == pytest.approx((5 * gap**2 + 4 * 0.1**2) ** 0.5, rel=0.1)
