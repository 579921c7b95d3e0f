"""A moveit_msgs/MotionPlanRequest in YAML, as docs/formats.md describes it. What cannot be honoured is refused."""

import math
import os
from typing import Any

from cnp_planner.formats import ros_fields as ros
from cnp_planner.formats.documents import check_keys, within
from cnp_planner.formats.moveit_goals import KINDS, goals_and_tool
from cnp_planner.formats.moveit_scene import joint_state, read_cell
from cnp_planner.formats.reading import reading
from cnp_planner.formats.yaml_file import parse_yaml
from cnp_planner.world.checks import refusal
from cnp_planner.world.joint_values import at_stops, positions
from cnp_planner.world.loading import load_robot
from cnp_planner.world.robot import Robot

_READ = """start_state path_constraints trajectory_constraints planner_id allowed_planning_time max_cartesian_speed
    max_velocity_scaling_factor max_acceleration_scaling_factor"""
_WITHOUT_EFFECT = """workspace_parameters reference_trajectories pipeline_id group_name num_planning_attempts
    smoothness_level cartesian_speed_limited_link cartesian_speed_end_effector_link"""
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
        request = parse_yaml(text)
        check_keys(request, "a MoveIt request", ("goal_constraints",), f"{_READ} {_WITHOUT_EFFECT}".split())
        _check_path_is_free(request)
        with within("start_state"):
            start, velocity = _start(joint_state(request, "start_state"), cell.joint_state, robot)
        goals, tool = goals_and_tool(ros.items(request, "goal_constraints"), start, cell.frames, robot)
        ends = {"q0": start, "qd0": velocity, "goal_pose": goals, "tool": tool}
        return ends | {"scene": None if scene is None else cell.scene, "robot": robot} | _timing(request)


def _check_path_is_free(request: dict[str, Any]) -> None:
    constraints = ros.part(request, "path_constraints", f"name {' '.join(KINDS)}")
    if any(ros.items(constraints, kind) for kind in KINDS):
        raise ValueError("path_constraints cannot be honoured. To keep the tool upright, use max_tilt, or --max-tilt")
    if ros.items(ros.part(request, "trajectory_constraints", "constraints"), "constraints"):
        raise ValueError("trajectory_constraints cannot be honoured")
    if ros.real(request.get("max_cartesian_speed", 0), "max_cartesian_speed") > 0:
        raise ValueError("max_cartesian_speed cannot be honoured. To go slower, use max_velocity_scaling_factor")
    if (planner := ros.word(request.get("planner_id", ""), "planner_id")) in _SHAPED_PATHS:
        raise ValueError(f"planner_id {planner} asks for a path of a set shape, which cannot be honoured")


def _start(state: dict[str, Any], current: dict[str, Any], robot: Robot) -> tuple[dict[str, float], dict | None]:
    """Positions and velocities by joint. As in MoveIt, the request's state updates the scene's current one."""
    with within("the scene's robot_state"):
        joints = _by_joint(current)
    joints |= _by_joint(state)
    arm, fingers = positions(at_stops({name: q for name, (q, _) in joints.items()}, robot), "joint_state", robot)
    velocity = {name: qd for name, (_, qd) in joints.items() if name in robot.joint_names}
    start = dict(zip((*robot.joint_names, *robot.finger_names), (*arm, *fingers), strict=True))
    return start, velocity if any(velocity.values()) else None


def _by_joint(state: dict[str, Any]) -> dict[str, tuple[float, float]]:
    names = [ros.word(name, "each name") for name in ros.items(state, "name")]
    if len(set(names)) < len(names):
        raise refusal("name", names, "a list that has each joint once")
    places = ros.reals(state.get("position", []), "position", len(names))
    velocities = ros.reals(state.get("velocity") or [0] * len(names), "velocity", len(names))
    return dict(zip(names, zip(places, velocities, strict=True), strict=True))


def _timing(request: dict[str, Any]) -> dict[str, float]:
    """Slowing a path scales its velocities by `speed`, and its accelerations by the square. A zero was never set."""
    velocity, acceleration = (_factor(request, f"max_{kind}_scaling_factor") for kind in ("velocity", "acceleration"))
    if (timeout := ros.real(request.get("allowed_planning_time", 0), "allowed_planning_time")) < 0:
        raise refusal("allowed_planning_time", timeout, "a number of seconds, or 0 for the default")
    return {"speed": min(velocity, math.sqrt(acceleration))} | ({"timeout": timeout} if timeout else {})


def _factor(request: dict[str, Any], key: str) -> float:
    if not 0 <= (factor := ros.real(request.get(key, 0), key)) <= 1:
        raise refusal(key, factor, "from 0 to 1")
    return factor or 1.0
