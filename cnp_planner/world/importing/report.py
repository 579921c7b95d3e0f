"""Tell the user how an imported robot fits, and what was assumed."""

import warnings
from math import isinf

from cnp_planner.world.robot import Robot

_announced: set[tuple[object, ...]] = set()


class AssumptionWarning(UserWarning):
    """The importer had to decide something that the URDF does not say."""


def warn_once(robot: Robot, source: str) -> None:
    """The warning points at the caller of `load_robot`. A folder that comes to assume something else warns again."""
    if (key := (robot.folder, robot.notes, *robot.assumed.items())) not in _announced:
        _announced.add(key)
        if lines := assumptions(robot):
            warnings.warn("\n  ".join([f"In loading {source}:", *lines]), AssumptionWarning, stacklevel=3)


def assumptions(robot: Robot) -> list[str]:
    """A line for each assumed limit and each note."""
    lines, every = [], list(robot.joint_names)
    for key, joints in robot.assumed.items():
        limits = dict(zip(every, getattr(robot.limits, key), strict=True))
        groups: dict[str, list[str]] = {}
        for joint in joints:
            groups.setdefault("no limit" if isinf(limits[joint]) else f"{limits[joint]:.4g}", []).append(joint)
        values = (f"{value} for {'every joint' if own == every else ', '.join(own)}" for value, own in groups.items())
        lines.append(f"Assumed {key}: {'; '.join(values)}")
    return [*lines, *robot.notes]


def fit_table(robot: Robot) -> list[str]:
    width = max(len(name) for name in ("Link", *(body.name for body in robot.bodies)))
    rows = [f"{'Link':{width}}  Hulls  Beyond the link  Spheres  Beyond the hulls"]
    for body in robot.bodies:
        hulls = f"{len(body.hulls):5}  {1000 * body.excess:12.0f} mm"
        rows.append(f"{body.name:{width}}  {hulls}  {len(body.spheres):7}  {1000 * body.overshoot:13.1f} mm")
    return rows
