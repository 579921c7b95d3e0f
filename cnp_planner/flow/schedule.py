"""How a stage trains: its steps, its learning rate and its optimisers."""

import math
from dataclasses import KW_ONLY, dataclass

from torch import nn
from torch.optim import AdamW, Muon, Optimizer

from cnp_planner import schema


@dataclass(frozen=True)
class Schedule:
    """How one stage trains: a linear warm-up and then a cosine decay towards 0.

    `warmup` is the share of the steps spent warming up. `bf16` runs the networks under bfloat16 autocast; the
    weights and losses keep their precision. `optimiser` is "adamw", or "muon" for Muon on the 2-D weights and AdamW
    without decay on the rest. `batch_size` is the total over all processes.
    """

    steps: int
    _: KW_ONLY
    batch_size: int = 256
    learning_rate: float = 1e-3
    warmup: float = 0.05
    weight_decay: float = 0.0
    seed: int = 0
    bf16: bool = False
    optimiser: str = "adamw"

    def __post_init__(self) -> None:
        schema.integer(self.steps, "steps")
        schema.integer(self.batch_size, "batch_size")
        schema.positive(self.learning_rate, "learning_rate")
        schema.non_negative(self.warmup, "warmup")
        if self.warmup > 1:
            raise ValueError(f"warmup is a share of the steps, from 0 to 1, got {self.warmup!r}")
        schema.non_negative(self.weight_decay, "weight_decay")
        schema.integer(self.seed, "seed", least=0)
        schema.one_of(self.optimiser, "optimiser", "adamw", "muon")

    def rate(self, step: int) -> float:
        """The learning rate of a step, counted from 0."""
        warmup_steps = round(self.warmup * self.steps)
        if step < warmup_steps:
            return self.learning_rate * (step + 1) / warmup_steps
        return self.learning_rate * 0.5 * (1 + math.cos(math.pi * (step - warmup_steps) / (self.steps - warmup_steps)))

    def optimisers(self, parameters: list[nn.Parameter]) -> list[Optimizer]:
        """Optimisers that cover each parameter once. Muon's updates are scaled to suit AdamW's learning rate."""
        if self.optimiser == "adamw":
            return [AdamW(parameters, weight_decay=self.weight_decay, fused=True)]
        optimisers: list[Optimizer] = []
        if matrices := [p for p in parameters if p.ndim == 2]:
            optimisers.append(Muon(matrices, weight_decay=self.weight_decay, adjust_lr_fn="match_rms_adamw"))
        if others := [p for p in parameters if p.ndim != 2]:
            optimisers.append(AdamW(others, weight_decay=0, fused=True))
        return optimisers


def check_schedule(schedule: Schedule) -> None:
    if not isinstance(schedule, Schedule):
        raise ValueError(f"expected a Schedule, such as Schedule(steps=1000), got {schedule!r}")
