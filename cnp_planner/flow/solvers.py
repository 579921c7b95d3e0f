"""Integration of dx/dt = field(x, t, condition) between t = 0 and t = 1.

The fixed-step rules are written out because torchdiffeq's branch on tensor values, which torch.export cannot trace.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from cnp_planner import schema
from cnp_planner.extras import needs_extra

from .data import Condition, check_batch

Field = Callable[[Tensor, Tensor, Any], Tensor]
"""field(x, t, condition) gives a velocity shaped like x. The time t has shape (batch,)."""

Slope = Callable[[float | Tensor, Tensor], Tensor]


def _euler(slope: Slope, t: float, x: Tensor, h: float) -> Tensor:
    return x + h * slope(t, x)


def _midpoint(slope: Slope, t: float, x: Tensor, h: float) -> Tensor:
    return x + h * slope(t + h / 2, x + h / 2 * slope(t, x))


def _rk4(slope: Slope, t: float, x: Tensor, h: float) -> Tensor:
    k1 = slope(t, x)
    k2 = slope(t + h / 2, x + h / 2 * k1)
    k3 = slope(t + h / 2, x + h / 2 * k2)
    k4 = slope(t + h, x + h * k3)
    return x + h / 6 * (k1 + 2 * (k2 + k3) + k4)


_STEP_RULES = {"euler": _euler, "midpoint": _midpoint, "rk4": _rk4}
_ADAPTIVE_METHODS = ("dopri5", "dopri8", "bosh3", "adaptive_heun")


@dataclass(frozen=True)
class FixedStep:
    """Equal steps of "euler", "midpoint" or "rk4", which cost 1, 2 and 4 evaluations each."""

    steps: int
    method: str = "euler"

    def __post_init__(self) -> None:
        schema.integer(self.steps, "steps")
        schema.one_of(self.method, "method", *_STEP_RULES)

    def solve(self, slope: Slope, x: Tensor, start: float, end: float) -> Tensor:
        h = (end - start) / self.steps
        for step in range(self.steps):
            x = _STEP_RULES[self.method](slope, start + step * h, x, h)
        return x


@dataclass(frozen=True)
class Adaptive:
    """One of torchdiffeq's adaptive methods. The tolerances hold for each sample, not for the batch's average."""

    method: str = "dopri5"
    rtol: float = 1e-5
    atol: float = 1e-5

    def __post_init__(self) -> None:
        schema.one_of(self.method, "method", *_ADAPTIVE_METHODS)
        schema.positive(self.rtol, "rtol")
        schema.positive(self.atol, "atol")

    def solve(self, slope: Slope, x: Tensor, start: float, end: float) -> Tensor:
        with needs_extra("train"):
            from torchdiffeq import odeint  # Not at the top, as it loads scipy, which is slow.

        def bounded_slope(t: Tensor, x: Tensor) -> Tensor:
            return slope(t.clamp(0, 1), x)  # The probe that picks the first step can lie past the end.

        times = x.new_tensor([start, end])
        options = {"norm": _worst_sample_rms, "step_t": times[1:]}
        return odeint(bounded_slope, x, times, method=self.method, rtol=self.rtol, atol=self.atol, options=options)[-1]


Solver = FixedStep | Adaptive


def _worst_sample_rms(error: Tensor) -> Tensor:
    return error.reshape(len(error), -1).square().mean(1).max().sqrt()


def check_solver(solver: Solver) -> None:
    if not isinstance(solver, Solver):
        raise ValueError(f"the solver must be a FixedStep or an Adaptive, got {solver!r}")


def velocity(field: Field, x: Tensor, t: Tensor, condition: Condition) -> Tensor:
    """The field's value in x's precision. A wrong shape is refused, since it might broadcast silently."""
    value = field(x, t, condition)
    if value.shape != x.shape:
        raise ValueError(f"the field gave shape {tuple(value.shape)} for samples of shape {tuple(x.shape)}")
    return value.to(x.dtype)


def integrate(field: Field, x: Tensor, condition: Condition, solver: Solver, *, backward: bool = False) -> Tensor:
    """Carry x from t = 0 to t = 1, or from 1 to 0 if `backward`. Gradients pass through."""
    check_solver(solver)
    check_batch(x, condition)

    def slope(t: float | Tensor, x: Tensor) -> Tensor:
        times = t.repeat(x.shape[0]) if isinstance(t, Tensor) else x.new_full(x.shape[:1], t)
        return velocity(field, x, times, condition)

    if x.shape[0] == 0:
        return x
    return solver.solve(slope, x, 1.0, 0.0) if backward else solver.solve(slope, x, 0.0, 1.0)
