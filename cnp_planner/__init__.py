"""Fast, smooth robot arm motions that are proved collision-free.

The public names load on first use, so that `cnp_planner.flow` imports where pinocchio and numba are missing.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "world.pose": ["Pose"],
    "world.shapes": ["Box", "Capsule", "Cylinder", "Sphere"],
    "world.mesh": ["Mesh"],
    "world.cloud": ["PointCloud"],
    "world.scene": ["Scene"],
    "world.robot": ["Robot", "combine"],
    "world.loading": ["load_robot"],
    "planning.errors": ["GoalInCollision", "InvalidStart", "NoPathFound", "PlanningError", "UnreachableGoal"],
    "planning.goals": ["JointGoal", "PositionGoal"],
    "planning.queries": ["Nearest", "forward_kinematics", "inverse_kinematics", "nearest", "without_robot"],
    "planning.spline": ["Samples"],
    "planning.trajectory": ["Trajectory"],
    "formats.moveit_request": ["read_moveit_request"],
    "planning.planner": ["plan"],
    "planning.batch": ["plan_batch"],
}
_MODULE_OF = {name: module for module, names in _HOMES.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
