"""What `plan` returns: a timed joint trajectory, which can be checked again, saved and drawn."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from cnp_planner.formats.reading import reading
from cnp_planner.kernels.stages import Workspace, recheck
from cnp_planner.planning.loads import Hands, Holding, Load, Payload, loads_of
from cnp_planner.planning.margins import CLEARANCE, Margins
from cnp_planner.planning.packing import world_of
from cnp_planner.planning.problem import task_arguments
from cnp_planner.planning.ranges import shifted, unwound, with_linkages
from cnp_planner.planning.request import checked_scene
from cnp_planner.planning.spline import TimedSpline
from cnp_planner.world.loading import load_robot
from cnp_planner.world.pose import Pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Origin = Literal["direct", "flow", "search"]


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory(TimedSpline):
    """A robot's motion, and what was proved of it."""

    origin: Origin
    robot: Robot
    fingers: tuple[float, ...]  # Where the robot's fingers must be for the proof to hold.
    goal_index: int = 0  # Which of a list of goals it reaches.
    clearance: float = CLEARANCE
    holding: Holding = None
    payload: Payload = 0.0
    tool_offset: Pose | None = None
    self_clearance: float = CLEARANCE
    headway: float = 0.0  # What was proved: less than was asked only if the start was too fast for it already.
    least_gap: float | None = None  # Proved to the obstacles. It is under `clearance` only near a tight end.
    least_self_gap: float | None = None  # The same between links.

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self.robot.joint_names

    @property
    def loads(self) -> tuple[Load, ...]:
        """`holding` and `payload`, for each of the robot's tools."""
        return loads_of(self.robot, self.holding, self.payload)

    def is_free(self, scene: Scene | None, after: float = 0.0) -> bool:
        """Whether the motion from `after` seconds on is as clear of a scene as `plan` would make it. Nothing else."""
        robot, points, spans = self.robot, self.control_points, self.control_points.shape[1] - 3
        after = self._checked_time(after, "after")
        world = world_of(robot, self.fingers, robot.among(checked_scene(scene)), Hands(self.loads, self.tool_offset))
        if not (np.isfinite(points).all() and 0 < self.duration < math.inf):
            return False
        points = with_linkages(robot, shifted(points, points[:, 1], unwound(robot, points[:, 1].tolist())))
        first = min(int(after / self.duration * spans), spans - 1)
        task = task_arguments(robot, Margins(self.clearance, self.self_clearance, self.headway))
        start, rest = points[:, 1].copy(), points[:, first:].copy()
        return recheck(world, np.empty(1, Workspace.dtype), task, start, rest, self.duration / spans)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON that `load` reads back without loss or, to a name that ends in .csv, what `to_csv` writes.

        An earlier file stays whole if this fails.
        """
        from cnp_planner.formats.trajectory_file import write_trajectory

        self.to_csv(path) if _is_csv(path) else write_trajectory(path, self)

    def to_csv(self, path: str | os.PathLike[str], dt: float = 0.001) -> None:
        """Write `sample(dt)` at full precision, with a header: the time, positions, velocities and accelerations."""
        from cnp_planner.formats.trajectory_samples import write_csv

        write_csv(path, self, self.robot, dt)

    def to_ros(self, dt: float | None = None) -> dict[str, Any]:
        """The fields of a ROS 2 trajectory_msgs/JointTrajectory, as dicts and lists, without any mimic joint.

        By default the points are the spline's knots, through which cubic or quintic interpolation gives this curve.
        """
        from cnp_planner.formats.trajectory_samples import ros_message

        return ros_message(self, self.robot, dt)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """Draw each joint's position, velocity, acceleration and jerk, and their limits: to a file, or for pyplot."""
        from cnp_planner.planning.trajectory_plot import draw

        return draw(self, self.robot, path)

    @staticmethod
    def load(path: str | os.PathLike[str], robot: Robot | str | os.PathLike[str] | None = None) -> "Trajectory":
        """Read a saved trajectory. Nothing is proved again: neither the robot's limits nor freedom from collision.

        `robot` is needed only for one that is not shipped. A ValueError names the file and what is wrong with it.
        """
        from cnp_planner.formats.trajectory_file import parse_trajectory

        given = None if robot is None else load_robot(robot)
        with reading(path) as text:
            if _is_csv(path) and not text.lstrip().startswith("{"):
                raise ValueError("a CSV file holds only samples. To load a trajectory again, save it as .json")
            return parse_trajectory(text, given)

    def __repr__(self) -> str:
        return f"<Trajectory of {self.duration:.3f} s for {self.robot.name}, origin {self.origin!r}>"


def _is_csv(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".csv"
