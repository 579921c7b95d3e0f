"""A picture of a trajectory and the robot's limits."""

import math
import os
from pathlib import Path

import numpy as np

from cnp_planner.extras import needs_extra
from cnp_planner.files import whole_file
from cnp_planner.planning.spline import TimedSpline
from cnp_planner.world.robot import Robot

with needs_extra("sim"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

SAMPLES = 600
TITLES = ("Position", "Velocity (per s)", "Acceleration (per s²)", "Jerk (per s³)")
WIDTH, ROW, ABOVE, BELOW = 12.0, 1.15, 0.8, 0.6  # Inches. A layout engine would double the time to draw.


def draw(trajectory: TimedSpline, robot: Robot, path: str | os.PathLike[str] | None) -> Figure:
    """A row for each joint, and a column for each derivative."""
    spans = trajectory.control_points.shape[1] - 3
    t, q, qd, qdd = trajectory.sample(trajectory.duration / spans / math.ceil(SAMPLES / spans))  # Peaks are at knots.
    jerk = np.diff(qdd, axis=0) / np.diff(t)[:, None]  # It is constant between knots.
    values, limits = (q, qd, qdd, np.vstack([jerk, jerk[-1]])), _limits(robot, q)
    figure = _figure(len(robot.joint_names), shown=path is None)
    for (joint, order), axes in np.ndenumerate(_grid(figure, robot, trajectory.duration)):
        motion = axes.plot(t, values[order][:, joint], color="C0", drawstyle="steps-post" if order == 3 else "default")
        limit = axes.plot(t, limits[order][:, :, joint].T, color="C3", linestyle="--", linewidth=1)
    figure.legend([motion[0], limit[0]], ["Motion", "Limit"], loc="upper right", ncols=2, frameon=False)
    figure.suptitle(f"{robot.name}, {trajectory.duration:.3f} s", y=1 - 0.15 / figure.get_figheight(), parse_math=False)
    if path is not None:
        with whole_file(path) as file:
            figure.savefig(file, format=Path(path).suffix[1:] or "png")
    return figure


def _limits(robot: Robot, q: np.ndarray) -> np.ndarray:
    """The least and the most of each derivative, as (4, 2, samples, joints). An infinite one is not drawn."""
    limits = robot.limits
    rates = limits.velocity, limits.acceleration, limits.jerk
    bounds = [(limits.lower, limits.upper), *((-most, most) for most in rates)]
    drawn = np.repeat(np.array(bounds)[:, :, None], len(q), axis=2)
    if ramps := robot.ramps:
        room = np.maximum([q - ramps.lower, ramps.upper - q], 0)
        speeds = np.clip(np.sqrt(2 * ramps.deceleration * room) - ramps.offset, 0, limits.velocity)
        drawn[1] = -speeds[0], speeds[1]
    return drawn


def _figure(rows: int, shown: bool) -> Figure:
    """Pyplot can show a figure, but holds on to it until it is closed, so it is not given one that goes to a file."""
    size = WIDTH, ABOVE + rows * ROW + BELOW
    if not shown:
        return Figure(size)
    from matplotlib import pyplot

    return pyplot.figure(figsize=size)


def _grid(figure: Figure, robot: Robot, duration: float) -> np.ndarray:
    height = figure.get_figheight()
    margins = {"left": 0.08, "right": 0.985, "top": 1 - ABOVE / height, "bottom": BELOW / height, "wspace": 0.27}
    grid = figure.subplots(len(robot.joint_names), len(TITLES), sharex=True, squeeze=False, gridspec_kw=margins)
    axes: Axes
    for axes in grid.flat:
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    for axes, name, joint in zip(grid[:, 0], robot.joint_names, list(robot.model.joints)[1:], strict=False):
        unit = "m" if joint.shortname().startswith("JointModelP") else "rad"
        axes.set_ylabel(f"{name}\n({unit})", fontsize=min(9, 120 / len(name)), parse_math=False)
    for top, bottom, title in zip(grid[0], grid[-1], TITLES, strict=True):
        top.set_title(title, y=1)
        bottom.set(xlabel="Time (s)", xlim=(0, duration))
    return grid
