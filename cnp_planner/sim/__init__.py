"""The pybullet evaluator: a second opinion on a trajectory, with none of the planner's kernels."""

from cnp_planner.extras import needs_extra

with needs_extra("sim"):
    from .camera import Camera
    from .client import EngineError
    from .evaluation import Check, Rollout, check, rollout
    from .simulator import Contact, Simulator

__all__ = ["Camera", "Check", "Contact", "EngineError", "Rollout", "Simulator", "check", "rollout"]
