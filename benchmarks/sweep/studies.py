"""What the sweep compares. A study fixes the data and the networks; its arms differ in source and training."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from cnp_planner.flow.stages import KL_WEIGHT
from cnp_planner.learning import fitting
from cnp_planner.learning.networks import Design

Data = Literal["optimised", "scattered", "fallbacks", "shelf"]
Row = dict[str, Any]  # The measures of one arm with one seed and one number of evaluations.

EVALUATIONS = (1, 2, 4, 8, 16)
PLANNER_EVALUATIONS = (1, 2)
STEPS, BATCH = 800, 1024  # Steps are the total of an arm's stages, the CNP's included.
LEARNING_RATE = 1e-2  # So few steps need a higher rate than a long training does.
SHARDS: dict[Data, int] = {"optimised": 50, "scattered": 50, "fallbacks": 48, "shelf": 24}


@dataclass(frozen=True)
class Size:
    scale: float = 1.0
    problems: int = 1000  # Held out, for each seed.
    seeds: int = 3

    @property
    def steps(self) -> int:
        return max(round(self.scale * STEPS), 4)  # With fewer, a stage would have none.

    def shards(self, data: Data) -> int:
        return max(round(self.scale * SHARDS[data]), 1)


@dataclass(frozen=True)
class Arm:
    """One way to train. The recipes are:

    - gaussian: N(0, I), with all the steps in one schedule;
    - wide: the same, with the CNP's parameters and its view of the scene given to the field;
    - scaled: stage 3 from N(0, s2 I), where s2 is the CNP's average variance;
    - untuned: the CNP with the field of stage 1;
    - cnp: all three stages.
    """

    name: str
    recipe: Literal["gaussian", "wide", "scaled", "untuned", "cnp"] = "cnp"
    stages: tuple[float, float, float] = (fitting.PRETRAINING, fitting.FITTING, fitting.FINETUNING)  # In proportion.
    kl_weight: float = KL_WEIGHT
    reversal_steps: int = fitting.REVERSAL.steps
    predictor_sees_scene: bool = True

    def steps(self, total: int) -> tuple[int, int, int]:
        first, second = (max(round(total * share / sum(self.stages)), 1) for share in self.stages[:2])
        return first, second, total - first - second


@dataclass(frozen=True)
class Study:
    setting: Literal["unseen", "paper"]
    name: str
    data: Data
    design: Design
    arms: tuple[Arm, ...]
    planned: tuple[Arm, ...] = ()  # The arms that are also exported and timed in the planner.


GAUSSIAN, CNP = Arm("Gaussian", "gaussian"), Arm("CNP-Flow")
WIDE, SCALED = Arm("Gaussian, CNP's parameters", "wide"), Arm("N(0, s2 I)", "scaled")
CORE = (GAUSSIAN, WIDE, SCALED, Arm("CNP, no stage 3", "untuned"), CNP)
_SWEEPS = (
    *(Arm(f"CNP-Flow, lambda {weight:g}", kl_weight=weight) for weight in (0.0, 0.3, 3.0)),
    *(Arm(f"CNP-Flow, {steps}-step reversal", reversal_steps=steps) for steps in (1, 16)),
)
# These leave the field and the total of steps alone, so the main study's Gaussian is their equally trained control.
_VARIANTS = (
    Arm("CNP-Flow, short stage 1", stages=(0.04, 0.14, 0.82)),
    Arm("CNP-Flow, long stage 1", stages=(0.56, 0.14, 0.3)),
    Arm("CNP-Flow, blind CNP", predictor_sees_scene=False),
)
_LONG_FIT = Arm("CNP-Flow, long stage 2", stages=(0.15, 0.45, 0.4))

_SMALL = Design(encoder=(112, 96), trunk=(96, 96, 96), predictor=(48, 48))
_LARGE_CNP = Design(encoder=(48, 48), trunk=(64, 48), predictor=(176, 128), field_sees_scene=False)

MAIN = Study("unseen", "main", "optimised", _SMALL, CORE + _SWEEPS + _VARIANTS, planned=(GAUSSIAN, CNP))
STUDIES = (
    MAIN,
    Study("unseen", "blind field", "optimised", replace(_SMALL, field_sees_scene=False), (GAUSSIAN, CNP)),
    Study("unseen", "large CNP", "optimised", _LARGE_CNP, (GAUSSIAN, WIDE, SCALED, CNP, _LONG_FIT)),
    Study("unseen", "scattered experts", "scattered", _SMALL, (GAUSSIAN, CNP)),
    Study("unseen", "retrained on fallbacks", "fallbacks", _SMALL, (GAUSSIAN, CNP)),
    Study("paper", "main", "shelf", replace(_SMALL, encoder=(112, 96, 96, 96)), CORE + _SWEEPS),
)
