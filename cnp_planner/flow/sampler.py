"""Generation: noise to source to sample."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from cnp_planner import schema

from .data import Condition, check_samples, condition_rows, map_condition
from .placement import Placement, mode
from .solvers import Field, Solver, check_solver, integrate
from .sources import Source


class Sampler(nn.Module):
    """A field, its source and a solver as one deterministic module. With `FixedStep` it exports to ONNX."""

    def __init__(self, field: Field, source: Source, solver: Solver) -> None:
        super().__init__()
        check_solver(solver)
        self.field = field
        self.source = source
        self.solver = solver

    def forward(self, noise: Tensor, condition: Condition) -> Tensor:
        """One sample for each row of standard normal noise.

        A condition of one row serves all the noise, and the source's network then runs on that row alone.
        """
        check_samples(noise)
        count = noise.shape[0]
        rows = condition_rows(condition)
        if rows != 1 and rows != count:
            raise ValueError(f"{count} rows of noise need 1 or {count} conditions, got {rows}")
        x0 = self.source(noise, condition)
        condition = map_condition(lambda part: part.expand(count, *part.shape[1:]), condition)
        return integrate(self.field, x0, condition, self.solver)

    @torch.no_grad()
    def sample(self, condition: Condition, shape: Sequence[int], *, seed: int = 0, bf16: bool = False) -> Tensor:
        """One sample of the given shape for each condition, in evaluation mode, on the model's device."""
        rows = condition_rows(condition)
        if not isinstance(shape, Sequence):
            raise ValueError(f"shape must be the tuple of one sample's sizes, got {shape!r}")
        for size in shape:
            schema.integer(size, "each size in shape")
        schema.integer(seed, "seed", least=0)
        placement = Placement.of(self, condition)
        noise = placement.noise((rows, *shape), torch.Generator(placement.device).manual_seed(int(seed)))
        with mode(self, training=False), placement.autocast(bf16):
            return self(noise, placement.move_condition(condition))
