"""A trajectory's samples for other tools: as CSV, and as a ROS message."""

import csv
import os
from io import StringIO
from typing import Any

import numpy as np

from cnp_planner.files import write_whole
from cnp_planner.planning.spline import Samples, TimedSpline
from cnp_planner.world.checks import number, refusal
from cnp_planner.world.robot import Robot

MAX_NUMBERS = 10_000_000  # At up to 25 characters each, a CSV file stays within the size that is read.
NANOSECONDS = 10**9


def write_csv(path: str | os.PathLike[str], trajectory: TimedSpline, robot: Robot, dt: float) -> None:
    rows = np.column_stack(_samples(trajectory, dt)).tolist()
    text = StringIO()
    # A spreadsheet would run such a name as a formula. The reader of recordings skips the "#".
    names = [f"#{name}" if name.lstrip().startswith(tuple("=+-@")) else name for name in robot.joint_names]
    columns = [name + kind for kind in ("", "/velocity", "/acceleration") for name in names]
    csv.writer(text, lineterminator="\n").writerow(["time", *columns])
    text.writelines(",".join(map(repr, row)) + "\n" for row in rows)
    write_whole(path, text.getvalue().encode())


def ros_message(trajectory: TimedSpline, robot: Robot, dt: float | None) -> dict[str, Any]:
    spans = trajectory.control_points.shape[1] - 3
    t, *states = _samples(trajectory, trajectory.duration / spans if dt is None else dt)
    times = np.rint(t * NANOSECONDS)
    rising = np.diff(times, append=np.inf) > 0  # The end may be within a nanosecond of the sample before it.
    mimics = {mimic.joint for mimic in robot.mimics}
    commanded = [joint for joint, name in enumerate(robot.joint_names) if name not in mimics]
    rows = zip(times[rising].tolist(), *(state[rising][:, commanded].tolist() for state in states), strict=True)
    return {
        "header": {"stamp": _time(0), "frame_id": ""},
        "joint_names": [robot.joint_names[joint] for joint in commanded],
        "points": [
            {"positions": q, "velocities": qd, "accelerations": qdd, "effort": [], "time_from_start": _time(int(time))}
            for time, q, qd, qdd in rows
        ],
    }


def _time(nanoseconds: int) -> dict[str, int]:
    return {"sec": nanoseconds // NANOSECONDS, "nanosec": nanoseconds % NANOSECONDS}


def _samples(trajectory: TimedSpline, dt: float) -> Samples:
    most = MAX_NUMBERS // (1 + 3 * len(trajectory.control_points))
    if not number(dt, "dt") * most >= trajectory.duration:
        raise refusal("dt", dt, f"a positive number of seconds that gives at most {most:,} samples")
    return trajectory.sample(dt)
