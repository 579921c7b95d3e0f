"""Checking what a caller asks for, once, and putting it in the form that the pipeline uses."""

import math
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.kernels.allowance import RESTING as RESTING  # The simulator holds plans to it too.
from cnp_planner.kernels.goals import MOST_GOALS
from cnp_planner.planning.errors import UnreachableGoal
from cnp_planner.planning.floor import floor_for
from cnp_planner.planning.goals import JointGoal, PositionGoal, joint_row, pose_row, position_row
from cnp_planner.planning.joints import check_limits
from cnp_planner.planning.margins import Margins, checked_margins, metres
from cnp_planner.planning.model import Model, model_for
from cnp_planner.planning.packing import EMPTY_HANDED, Load, packed
from cnp_planner.planning.ranges import planned_range, shifted, unwound
from cnp_planner.world.checks import MAX_LENGTH, MAX_SEED, coordinates, number, plain, refusal, whole
from cnp_planner.world.joint_values import positions, velocities
from cnp_planner.world.loading import load_robot
from cnp_planner.world.pose import as_pose
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Shape

MAX_LINE = 0.5
CONFIGURATIONS = ("keep", "any")
MIN_TILT = 0.01
MAX_PROPOSALS = 64
MIN_SPEED = 1e-4
_EMPTY = Scene()


class Needs(NamedTuple):
    """What a motion must carry and keep to. An empty `velocity` is rest, and any other is at full speed."""

    load: Load = EMPTY_HANDED
    velocity: np.ndarray = np.empty(0)
    retreat: float = 0.0
    approach: float = 0.0
    max_tilt: float = math.inf
    keeps_branch: bool = False


PLAIN = Needs()


class Options(NamedTuple):
    robot: Robot
    speed: float
    margins: Margins
    timeout: float
    seed: int
    proposals: int
    model: Model | None
    needs: Needs


class Request(NamedTuple):
    start: np.ndarray
    fingers: tuple[float, ...]
    goals: np.ndarray  # A row for each, of which any one will do.
    scene: Scene
    needs: Needs = PLAIN
    given: list[float] | None = None  # The caller's start, if `start` has had whole turns taken off.
    has_floor: bool = False  # Whether the scene is `floor_for` the robot.

    def rewound(self, points: np.ndarray) -> np.ndarray:
        """Rows of positions, one a joint, with those turns put back."""
        return shifted(points, self.start, self.given) if self.given else points


def checked_options(
    *, robot: Any, speed: Any, clearance: Any, self_clearance: Any, headway: Any, max_tool_speed: Any,
    configuration: Any, timeout: Any, seed: Any, proposals: Any, model: Any, tool: Any, holding: Any, payload: Any,
    approach: Any, retreat: Any, max_tilt: Any, qd0: Any,
) -> Options:  # fmt: skip
    if payload is None:
        if isinstance(holding, Shape):
            raise ValueError("holding needs payload, its mass in kilograms, for the torque limits. It may be 0")
        payload = 0.0
    robot, load = checked_load(robot, tool, holding, payload)
    if not MIN_SPEED <= (speed := number(speed, "speed")) <= 1:
        raise refusal("speed", speed, f"a share of the full speed, from {MIN_SPEED} to 1")
    if not (timeout := number(timeout, "timeout")) > 0:
        raise refusal("timeout", timeout, "a positive number of seconds")
    seed, proposals = whole(seed, "seed", 0, MAX_SEED), whole(proposals, "proposals", 0, MAX_PROPOSALS)
    if model is not None and not proposals:
        raise ValueError("proposals=0 plans without a model, but a model was given: leave out one or the other")
    if max_tilt is not None and not MIN_TILT <= number(max_tilt, "max_tilt") <= math.pi:
        raise refusal("max_tilt", max_tilt, f"in radians, from {MIN_TILT} to pi", "If in degrees, use numpy.radians.")
    velocity = PLAIN.velocity if qd0 is None else _velocity(qd0, robot, speed)
    lines = metres(retreat, "retreat", MAX_LINE), metres(approach, "approach", MAX_LINE)
    if len(velocity) and retreat:
        raise ValueError("a straight retreat begins at rest, but qd0 is not zero: leave out one or the other")
    needs = Needs(
        load, velocity, *lines, math.inf if max_tilt is None else float(max_tilt), keeps_branch(configuration)
    )
    model = model_for(robot, model) if proposals else None
    packed(robot, robot.fingers)  # The first time is part of loading, which the timeout leaves out.
    margins = checked_margins(clearance, self_clearance, headway, max_tool_speed)
    return Options(robot, speed, margins, timeout, seed, proposals, model, needs)


def checked_load(robot: Any, tool: Any, holding: Any, payload: Any) -> tuple[Robot, Load]:
    """The robot, with its tool if that is a frame's name, and what is on the end of its arm."""
    robot = load_robot(robot)
    if tool is None and holding is None and type(payload) is float and not payload:
        return robot, EMPTY_HANDED
    if not isinstance(holding, Shape | None):
        raise refusal("holding", holding, "a shape posed in the tool frame, such as Box(size=(0.04, 0.04, 0.04))")
    if (payload := number(payload, "payload")) < 0:
        raise refusal("payload", payload, "a mass in kilograms, of at least 0")
    if isinstance(tool, str):
        return robot.with_tool(tool), Load(holding, payload)
    return robot, Load(holding, payload, None if tool is None else as_pose(tool, "tool"))


def keeps_branch(choice: Any) -> bool:
    if not isinstance(choice, str) or choice not in CONFIGURATIONS:
        raise refusal("configuration", choice, '"keep" or "any"')
    return choice == "keep"


def checked_scene(scene: Any) -> Scene:
    if not isinstance(scene, Scene | None):
        raise refusal("scene", scene, "a Scene, such as Scene([Box(size=(0.4, 0.8, 0.04))]), or None")
    return _EMPTY if scene is None else scene


def checked_request(q0: Any, goal: Any, scene: Any, robot: Robot, needs: Needs = PLAIN) -> Request:
    scene, (given, fingers) = robot.among(checked_scene(scene)), positions(q0, "q0", robot)
    start = unwound(robot, given)
    if not _is_several(goal):
        rows = [_goal_row(goal, "goal_pose", robot, start)]
    elif 0 < len(goal) <= MOST_GOALS:
        rows = [_row_among_others(one, f"goal_pose[{index}]", robot, start) for index, one in enumerate(goal)]
    else:
        raise ValueError(f"a list of goals must have from 1 to {MOST_GOALS} of them, got {len(goal)}")
    check_limits(given, "start", robot)
    return Request(np.array(start), fingers, np.array(rows), scene, needs, None if start is given else given)


def with_floor(request: Request, robot: Robot) -> Request:
    """In place of the request's scene."""
    return request._replace(scene=robot.among(floor_for(robot)), has_floor=True)


def _is_several(goal: Any) -> bool:
    """A list of anything but numbers or rows of numbers, or a stack of matrices."""
    if not isinstance(goal, list | tuple):
        return getattr(goal, "ndim", 0) == 3
    first = plain(goal[0]) if goal else None
    first = plain(first[0]) if isinstance(first, list | tuple) and first else first
    return not isinstance(first, int | float | str)


def _row_among_others(goal: Any, name: str, robot: Robot, start: list[float]) -> tuple[float, ...]:
    """A joint goal outside the limits keeps its place in a list, as a goal that is out of reach."""
    try:
        return _goal_row(goal, name, robot, start)
    except UnreachableGoal:
        return position_row((0.0, 0.0, MAX_LENGTH))


def _goal_row(goal: Any, name: str, robot: Robot, start: list[float]) -> tuple[float, ...]:
    if isinstance(goal, PositionGoal):
        return position_row(coordinates(goal.position, "PositionGoal.position"))
    if not isinstance(goal, JointGoal):
        return pose_row(as_pose(goal, name))
    joints = positions(goal.q, "JointGoal.q", robot)[0]
    check_limits(joints, "goal", robot)
    return joint_row(np.clip(unwound(robot, joints, start), *planned_range(robot)))


def _velocity(qd0: Any, robot: Robot, speed: float) -> np.ndarray:
    velocity = np.array(velocities(qd0, "qd0", robot)) / speed
    for joint, value, limit in zip(robot.joint_names, velocity, robot.limits.velocity, strict=True):
        if abs(value) > limit:
            raise refusal(
                f"{joint} in qd0", value * speed, f"within `speed` times its limit, which is {limit * speed:g}"
            )
    return velocity if velocity.any() else PLAIN.velocity
