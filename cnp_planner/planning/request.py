"""Checking what a caller asks for, once, and putting it in the form that the stages use."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cnp_planner.kernels.collision.allowance import RESTING as RESTING  # The simulator holds plans to it too.
from cnp_planner.planning.floor import floor_for
from cnp_planner.planning.goals import Goal, checked_goals
from cnp_planner.planning.loads import EMPTY_HANDED, Hands, checked_hands
from cnp_planner.planning.margins import Margins, checked_margins, metres
from cnp_planner.planning.model import Model, model_for
from cnp_planner.planning.packing import packed
from cnp_planner.planning.ranges import check_limits, shifted, unwound
from cnp_planner.world.checks import MAX_SEED, number, refusal, whole
from cnp_planner.world.joint_values import positions, velocities
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene

MAX_LINE = 0.5
CONFIGURATIONS = ("keep", "any")
MIN_TILT = 0.01
MAX_PROPOSALS = 64
MIN_SPEED = 1e-4
AT_REST = np.empty(0)  # As a velocity.
_EMPTY = Scene()


class Needs(NamedTuple):
    """What a motion must carry and keep to."""

    hands: Hands = EMPTY_HANDED
    velocity: np.ndarray = AT_REST  # At the start, as it would be at full speed.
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
    goals: Sequence[Goal]  # Any one will do.
    scene: Scene
    needs: Needs = PLAIN
    has_floor: bool = False  # Whether the scene is `floor_for` the robot.
    given_start: list[float] | None = None  # The caller's, if `start` has had whole turns taken off.
    goal_indices: Sequence[int] = (0,)  # The caller's, for each of the goals.

    def rewound(self, points: np.ndarray) -> np.ndarray:
        """Rows of positions, one a joint, with those turns put back."""
        return shifted(points, self.start, self.given_start) if self.given_start else points


def checked_options(
    *, robot: Any, speed: Any, clearance: Any, self_clearance: Any, headway: Any, max_tool_speed: Any,
    configuration: Any, timeout: Any, seed: Any, proposals: Any, model: Any, tool: Any, holding: Any, payload: Any,
    approach: Any, retreat: Any, max_tilt: Any, qd0: Any,
) -> Options:  # fmt: skip
    robot, hands = checked_hands(robot, tool, holding, payload)
    if not MIN_SPEED <= (speed := number(speed, "speed")) <= 1:
        raise refusal("speed", speed, f"a share of the full speed, from {MIN_SPEED} to 1")
    if not (timeout := number(timeout, "timeout")) > 0:
        raise refusal("timeout", timeout, "a positive number of seconds")
    proposals = whole(proposals, "proposals", 0, MAX_PROPOSALS)
    if model is not None and not proposals:
        raise ValueError("proposals=0 plans without a model, but a model was given: leave out one or the other")
    needs = Needs(
        hands=hands,
        velocity=AT_REST if qd0 is None else _velocity(qd0, robot, speed),
        retreat=metres(retreat, "retreat", MAX_LINE),
        approach=metres(approach, "approach", MAX_LINE),
        max_tilt=math.inf if max_tilt is None else _tilt(max_tilt),
        keeps_branch=keeps_branch(configuration),
    )
    if len(needs.velocity) and needs.retreat:
        raise ValueError("a straight retreat begins at rest, but qd0 is not zero: leave out one or the other")
    packed(robot, robot.fingers)  # The first time is part of loading, which the timeout leaves out.
    return Options(
        robot=robot,
        speed=speed,
        margins=checked_margins(clearance, self_clearance, headway, max_tool_speed),
        timeout=timeout,
        seed=whole(seed, "seed", 0, MAX_SEED),
        proposals=proposals,
        model=model_for(robot, model) if proposals else None,
        needs=needs,
    )


def keeps_branch(configuration: Any) -> bool:
    if not isinstance(configuration, str) or configuration not in CONFIGURATIONS:
        raise refusal("configuration", configuration, '"keep" or "any"')
    return configuration == "keep"


def checked_scene(scene: Any) -> Scene:
    if not isinstance(scene, Scene | None):
        raise refusal("scene", scene, "a Scene, such as Scene([Box(size=(0.4, 0.8, 0.04))]), or None")
    return _EMPTY if scene is None else scene


def checked_request(q0: Any, goal: Any, scene: Any, robot: Robot, needs: Needs = PLAIN) -> Request:
    scene = robot.among(checked_scene(scene))
    given, fingers = positions(q0, "q0", robot)
    start = unwound(robot, given)
    goals = checked_goals(goal, robot, start)
    check_limits(given, "start", robot)
    given_start = None if start is given else given
    return Request(np.array(start), fingers, list(goals.values()), scene, needs, False, given_start, list(goals))


def with_floor(request: Request, robot: Robot) -> Request:
    """In place of the request's scene."""
    return request._replace(scene=robot.among(floor_for(robot)), has_floor=True)


def _tilt(value: Any) -> float:
    if not MIN_TILT <= (radians := number(value, "max_tilt")) <= math.pi:
        raise refusal("max_tilt", value, f"in radians, from {MIN_TILT} to pi", "If in degrees, use numpy.radians.")
    return radians


def _velocity(qd0: Any, robot: Robot, speed: float) -> np.ndarray:
    velocity = np.array(velocities(qd0, "qd0", robot))
    for joint, value, limit in zip(robot.joint_names, velocity, robot.limits.velocity, strict=True):
        if abs(value / speed) > limit:
            raise refusal(f"{joint} in qd0", value, f"within `speed` times its limit, which is {limit * speed:g}")
    return velocity / speed if velocity.any() else AT_REST
