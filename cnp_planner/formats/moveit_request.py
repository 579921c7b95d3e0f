"""A moveit_msgs/MotionPlanRequest in YAML, as docs/formats.md describes it. What cannot be honoured is refused."""

import math
import os
from typing import Any

from cnp_planner.formats.documents import within
from cnp_planner.formats.moveit_goals import check_locked, goals_and_tool
from cnp_planner.formats.moveit_messages import MotionPlanRequest
from cnp_planner.formats.moveit_scene import joint_state, read_cell
from cnp_planner.formats.reading import reading
from cnp_planner.formats.ros_fields import JointState, parse_message
from cnp_planner.world.checks import numbers, refusal
from cnp_planner.world.joint_values import at_stops, by_joint, positions
from cnp_planner.world.loading import load_robot
from cnp_planner.world.robot import Robot

_SHAPED_PATHS = ("LIN", "CIRC", "POLYLINE")  # With these ids, the Pilz planner moves the tool along that shape.


def read_moveit_request(
    path: str | os.PathLike[str],
    scene: str | os.PathLike[str] | None = None,
    robot: Robot | str | os.PathLike[str] = "panda",
) -> dict[str, Any]:
    """The arguments of `plan` for a MoveIt request and a scene file: `plan(**read_moveit_request(request, scene))`.

    A ValueError names the file, and the part of it that is malformed or cannot be honoured.
    """
    robot = load_robot(robot)
    cell = read_cell(scene, robot)
    with reading(path) as text:
        request = parse_message(text, MotionPlanRequest, "a MoveIt request")
        _check_path_is_free(request)
        with within("start_state"):
            start, velocity = _start(joint_state(request.start_state), cell.joint_state, robot)
        goals, tool = goals_and_tool(request.goal_constraints, start, cell.frames, robot)
        return {
            "q0": start,
            "qd0": velocity,
            "goal_pose": goals,
            "tool": tool,
            "scene": None if scene is None else cell.scene,
            "robot": robot,
            **_timing(request),
        }


def _check_path_is_free(request: MotionPlanRequest) -> None:
    if request.path_constraints.counts():
        raise ValueError("path_constraints cannot be honoured. To keep the tool upright, use max_tilt, or --max-tilt")
    if request.trajectory_constraints.constraints:
        raise ValueError("trajectory_constraints cannot be honoured")
    if request.max_cartesian_speed > 0:
        raise ValueError("max_cartesian_speed cannot be honoured. To go slower, use max_velocity_scaling_factor")
    if request.planner_id in _SHAPED_PATHS:
        raise ValueError(f"planner_id {request.planner_id} asks for a path of a set shape, which cannot be honoured")


def _start(state: JointState, current: JointState, robot: Robot) -> tuple[dict[str, float], dict[str, float] | None]:
    """Positions and velocities by joint. As in MoveIt, the request's state updates the scene's current one."""
    with within("the scene's robot_state"):
        joints = _by_joint(current)
    joints |= _by_joint(state)
    given = {name: q for name, (q, _) in joints.items()}
    check_locked(given, robot)
    free = {name: q for name, q in given.items() if name not in (*robot.locked, *robot.linkage_names)}
    planned, fingers = positions(at_stops(free, robot), "joint_state", robot)
    start = by_joint(planned, fingers, robot)
    velocity = {name: qd for name, (_, qd) in joints.items() if name in robot.joint_names}
    return start, velocity if any(velocity.values()) else None


def _by_joint(state: JointState) -> dict[str, tuple[float, float]]:
    count = len(state.name)
    if len(set(state.name)) < count:
        raise refusal("name", state.name, "a list that has each joint once")
    places = numbers(state.position, count, "position")
    velocities = numbers(state.velocity or [0] * count, count, "velocity")
    return dict(zip(state.name, zip(places, velocities, strict=True), strict=True))


def _timing(request: MotionPlanRequest) -> dict[str, float]:
    """Slowing a path scales its velocities by `speed`, and its accelerations by the square. A zero was never set."""
    velocity = _factor(request.max_velocity_scaling_factor, "max_velocity_scaling_factor")
    acceleration = _factor(request.max_acceleration_scaling_factor, "max_acceleration_scaling_factor")
    timing = {"speed": min(velocity, math.sqrt(acceleration))}
    if request.allowed_planning_time < 0:
        raise refusal("allowed_planning_time", request.allowed_planning_time, "in seconds, or 0 for the default")
    if request.allowed_planning_time:
        timing["timeout"] = float(request.allowed_planning_time)
    return timing


def _factor(factor: float, name: str) -> float:
    if not 0 <= factor <= 1:
        raise refusal(name, factor, "from 0 to 1")
    return float(factor) or 1.0
