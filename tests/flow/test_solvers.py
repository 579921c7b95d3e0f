import math

import pytest
import torch
from torch.testing import assert_close

from cnp_planner import flow

ADAPTIVE = [flow.Adaptive(method, 1e-7, 1e-7) for method in ("dopri5", "dopri8", "bosh3")]
ADAPTIVE.append(flow.Adaptive("adaptive_heun", 1e-5, 1e-5))


def linear_field(x, t, rate):
    """x(1) = x(0) exp(rate + 1/2)."""
    assert t.shape == (len(x),)
    assert t.min() > -1e-12 and t.max() < 1 + 1e-12
    return (rate + t[:, None]) * x


def error(solver, backward):
    x = torch.tensor([[1.0, -2.0], [0.5, 0.25]], dtype=torch.float64)
    rate = torch.tensor([[-1.0], [0.7]], dtype=torch.float64)
    exact = x * torch.exp((rate + 0.5) * (-1 if backward else 1))
    return (flow.integrate(linear_field, x, rate, solver, backward=backward) - exact).abs().max().item()


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize(("method", "order"), [("euler", 1), ("midpoint", 2), ("rk4", 4)])
def test_fixed_steps_reach_the_exact_solution_at_their_order(method, order, backward):
    coarse, fine = (error(flow.FixedStep(steps, method), backward) for steps in (32, 64))
    assert fine < 3 / 64**order
    assert math.log2(coarse / fine) == pytest.approx(order, abs=0.15)


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("solver", ADAPTIVE, ids=lambda solver: solver.method)
def test_adaptive_solvers_reach_the_exact_solution(solver, backward):
    assert error(solver, backward) < 100 * solver.rtol


def test_easy_samples_do_not_loosen_the_tolerance_of_a_hard_one():
    x, rate = torch.zeros(1000, 1, dtype=torch.float64), torch.full((1000, 1), 3.0, dtype=torch.float64)
    x[0] = 1
    alone = flow.integrate(linear_field, x[:1], rate[:1], flow.Adaptive())
    assert_close(flow.integrate(linear_field, x, rate, flow.Adaptive())[:1], alone)


@pytest.mark.parametrize(("method", "evaluations"), [("euler", 3), ("midpoint", 6), ("rk4", 12)])
def test_fixed_steps_cost_the_stated_evaluations(method, evaluations):
    calls = []
    flow.integrate(lambda x, t, c: calls.append(t) or x, torch.ones(1), torch.ones(1), flow.FixedStep(3, method))
    assert len(calls) == evaluations


@pytest.mark.parametrize("solver", [flow.FixedStep(16, "rk4"), flow.Adaptive()], ids=["rk4", "dopri5"])
def test_forward_after_reverse_is_the_identity(make_models, line_data, solver):
    field, _ = make_models()
    flow.pretrain(field, line_data, flow.Schedule(60, learning_rate=1e-2))
    z = flow.reverse(field, line_data, solver, batch_size=333)
    assert (z - line_data.targets).abs().mean() > 0.3
    assert_close(flow.integrate(field, z, line_data.condition, solver), line_data.targets, atol=1e-3, rtol=0)


def test_an_empty_batch_gives_no_samples():
    assert flow.integrate(linear_field, torch.ones(0, 2), torch.ones(0, 1), flow.Adaptive()).shape == (0, 2)
