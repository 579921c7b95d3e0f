"""CNP-Flow: conditional flow matching from a learned source, for any field and any sample shape.

The method is from Tu et al., "Learning Conditional Source Distribution via Flow Reversal for Temporal Flow
Matching" (arXiv 2610.05349). Time runs from the source at t = 0 to the data at t = 1.
"""

from cnp_planner.extras import needs_extra

with needs_extra("train"):
    from .data import Condition, Data, Pairs
    from .distributed import is_leader
    from .launch import spawn
    from .losses import flow_matching_loss, predictor_loss
    from .optimisation import Progress, ProgressCallback
    from .sampler import Sampler
    from .schedule import Schedule
    from .solvers import Adaptive, Field, FixedStep, Solver, integrate
    from .sources import GaussianSource, NoisePredictor, Source, average_variance
    from .stages import finetune, fit_predictor, pretrain, reverse, train

__all__ = [
    "Adaptive",
    "Condition",
    "Data",
    "Field",
    "FixedStep",
    "GaussianSource",
    "NoisePredictor",
    "Pairs",
    "Progress",
    "ProgressCallback",
    "Sampler",
    "Schedule",
    "Solver",
    "Source",
    "average_variance",
    "finetune",
    "fit_predictor",
    "flow_matching_loss",
    "integrate",
    "is_leader",
    "predictor_loss",
    "pretrain",
    "reverse",
    "spawn",
    "train",
]
