"""Saying why a start or a goal cannot be used."""

import math
from difflib import get_close_matches
from itertools import pairwise

import coal
import numpy as np

from cnp_planner.kernels import outcomes
from cnp_planner.kernels.queries import frames_at
from cnp_planner.kernels.records import GOAL_KIND, HALF, JOINT_GOAL, JOINTS
from cnp_planner.planning import floor
from cnp_planner.planning.errors import GoalInCollision, InvalidStart, NoPathFound, PlanningError, UnreachableGoal
from cnp_planner.planning.packing import body_names
from cnp_planner.planning.problem import Problem
from cnp_planner.planning.ranges import free_joints
from cnp_planner.world.checks import MAX_LENGTH
from cnp_planner.world.cloud import PointCloud
from cnp_planner.world.robot import Robot
from cnp_planner.world.scene import Scene
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

MOST_LISTED, MOST_COMPARED = 8, 1000  # Names.

Placed = tuple[coal.CollisionGeometry, coal.Transform3s]


def failure(problem: Problem, robot: Robot) -> PlanningError:
    """The error for a problem whose ends were not found."""
    if problem.outcome == outcomes.TIMED_OUT:
        return NoPathFound("the timeout ran out while the start was checked and a free goal configuration looked for")
    request, task = problem.request, problem.task[0]
    at_start, outcome = divmod(problem.outcome, outcomes.AT_START)
    end = "the start" if at_start else "the goal" if len(request.goals) == 1 else "the nearest miss of the goals"
    line = f"retreat of {request.needs.retreat:g} m" if at_start else f"approach of {request.needs.approach:g} m"
    match outcome:
        case outcomes.UNREACHABLE:
            return UnreachableGoal(_out_of_reach(request.goals, robot))
        case outcomes.TILTED:
            cause = (
                f"tilts the tool by more than max_tilt, {request.needs.max_tilt:g} rad, from its direction at the start"
            )
        case outcomes.BLOCKED:
            cause = f"is in collision: {_contact(problem, robot)}"
        case outcomes.TOO_HEAVY:
            joint = task["fault_body"]
            cause = (
                f"cannot be held with a payload of {request.needs.load.payload:g} kg: {robot.joint_names[joint]} would "
                f"need more than 94% of its limit of {robot.limits.effort[joint]:g} to stand still"
            )
        case outcomes.LINE_UNREACHABLE:
            cause = f"has no straight {line}, and a little more for the join, within the arm's reach and joint limits"
        case outcomes.LINE_BLOCKED:
            names = pair_names(
                robot, request.needs.load.holding, request.scene, task["fault_body"], task["fault_other"]
            )
            cause = f"has no free {line}, and a little more for the join: {names[0]} would come too close to {names[1]}"
        case outcomes.TOO_FAST:
            cause = f"moves the tool faster than `speed` times max_tool_speed, which is {task['tool_speed']:g} m/s"
        case _:
            cause = "moves too fast: no way was found to brake from qd0 within the limits, the obstacles and max_tilt"
    blocked = outcome in (outcomes.BLOCKED, outcomes.LINE_BLOCKED)
    hint = _misspelt_names(problem, robot) if blocked else ""
    return (InvalidStart if at_start else GoalInCollision if blocked else UnreachableGoal)(f"{end} {cause}{hint}")


def no_path(problem: Problem, robot: Robot, timeout: float) -> NoPathFound:
    """The error for a problem whose ends were found. It names the pair that stopped the most tries."""
    request, task = problem.request, problem.task[0]
    message = f"the start and the goal are free, but no path between them was found in {timeout:g} s"
    if not task["blamed"]:
        return NoPathFound(f"{message}, within the limits on position and torque")
    body, other, _ = max(task["blame"][: task["blamed"]].tolist(), key=lambda entry: entry[2])
    name, other_name = pair_names(robot, request.needs.load.holding, request.scene, body, other)
    if body >= problem.world[0]["first_shell"].item():
        cause = f"{name} met {other_name}"
    elif other < 0:
        cause = f"{name} came within the self_clearance of {1000 * task['self_clearance']:g} mm of {other_name}"
    elif request.has_floor and other == floor.INDEX:
        cause = f"{name} met {other_name}. If the arm may go under that, give scene=Scene([])"
    else:
        cause = f"{name} came within the clearance of {1000 * task['clearance']:g} mm of {other_name!r}"
    return NoPathFound(f"{message}. Most often {cause}{_misspelt_names(problem, robot)}")


def _misspelt_names(problem: Problem, robot: Robot) -> str:
    """A sentence on the names among the scene's allowed pairs that are nothing's, or nothing."""
    scene = problem.request.scene
    if not scene.allowed:
        return ""
    known = dict.fromkeys([*body_names(robot, problem.request.needs.load.holding), *scene.names])
    unknown = list(dict.fromkeys(name for pair in scene.allowed for name in pair if name not in known))
    nearest = list(known)[:MOST_COMPARED]
    guesses = {name: get_close_matches(name, nearest, 1) for name in unknown[:MOST_LISTED]}
    listed = [f"{name!r} (did you mean {guess[0]!r}?)" if guess else repr(name) for name, guess in guesses.items()]
    if not listed:
        return ""
    return f". The scene's allowed pairs name {', '.join(listed)}, but no obstacle or link with geometry is called so"


def pair_names(robot: Robot, holding: Shape | None, scene: Scene, body: int, other: int) -> tuple[str, str]:
    names = body_names(robot, holding)
    return names[body], names[-1 - other] if other < 0 else scene.names[other]


def overlap(robots: np.ndarray, q: np.ndarray, scene: Scene, body: int, other: int) -> float:
    """How deep a body is in an obstacle or another body, by coal. It is not measured in a mesh or a cloud."""
    record, frames = robots[0], np.empty((JOINTS + 1, 12))
    frames_at(robots, q, frames)
    snug = other < 0 and record["excuse"][body, -1 - other] > 0
    parts = _hulls(record, frames, -1 - other, snug) if other < 0 else _solid(scene.obstacles[other])
    gaps = [
        coal.distance(*a, *b, coal.DistanceRequest(), coal.DistanceResult())
        for a in _hulls(record, frames, body, snug)
        for b in parts
    ]
    return max(-min(gaps, default=0.0), 0.0)


def _out_of_reach(goals: np.ndarray, robot: Robot) -> str:
    distance = np.linalg.norm(goals[goals[:, GOAL_KIND] != JOINT_GOAL, 9:12], axis=1).min(initial=math.inf)
    if len(goals) > 1 and distance == MAX_LENGTH:
        return f"each of the {len(goals)} joint goals is outside the joint limits. They must be in radians."
    where = "the goal, which" if len(goals) == 1 else f"any of the {len(goals)} goals. The nearest"
    hint = " If its position is in millimetres or centimetres, convert it to metres." if distance > 5 else ""
    if not hint and (free := free_joints(robot)) < 6:
        hint = f" An arm with {free} joints cannot take every orientation: a PositionGoal leaves that open."
    return f"no configuration within the joint limits puts the tool at {where} is {distance:.3g} m from the base.{hint}"


def _contact(problem: Problem, robot: Robot) -> str:
    task, scene = problem.task[0], problem.request.scene
    body, other = task["fault_body"], task["fault_other"]
    name, other_name = pair_names(robot, problem.request.needs.load.holding, scene, body, other)
    depth = overlap(problem.world[0], task["fault_q"][: problem.joints].copy(), scene, body, other)
    how = f"is {1000 * depth:.1f} mm inside" if depth > 5e-5 else "touches or is inside"
    if other >= 0 and isinstance(cloud := scene.obstacles[other], PointCloud):
        return f"{name} {how} {other_name!r}, whose points have a radius of {1000 * cloud.radius:.3g} mm"
    if other >= 0 and scene._layout.solids[other, HALF:].max() > 5:
        return f"{name} {how} {other_name!r}. That is over 10 m across: if its size is in millimetres, divide by 1000"
    return f"{name} {how} {other_name if other < 0 else repr(other_name)}"


def _hulls(record: np.void, frames: np.ndarray, body: int, snug: bool) -> list[Placed]:
    frame, placed = frames[record["frame"][body]].reshape(4, 3), []
    starts = record["first_vertex"][record["first_hull"][body] : record["first_hull"][body + 1] + 1]
    for first, last in pairwise(starts[[0, -1]] if record["filled"][body] and not snug else starts):
        vertices, points = record["vertex"][:, first:last].T, coal.StdVec_Vec3s()
        # The specks give a volume to a hull that is flat, or a segment.
        points.extend((np.unique(vertices, axis=0)[:, None] + 1e-6 * np.eye(4, 3)).reshape(-1, 3))
        geometry = coal.Convex.convexHull(points, True, "Qt")
        geometry.setSweptSphereRadius(float(record["pad"][body]))
        placed.append((geometry, coal.Transform3s(frame[:3].T.copy(), frame[3].copy())))
    return placed


def _solid(shape: Shape) -> list[Placed]:
    if isinstance(shape, Box):
        geometry = coal.Box(*shape.size)
    elif isinstance(shape, Sphere):
        geometry = coal.Sphere(shape.radius)
    elif isinstance(shape, Cylinder | Capsule):
        geometry = (coal.Cylinder if isinstance(shape, Cylinder) else coal.Capsule)(shape.radius, shape.height)
    else:
        return []
    return [(geometry, coal.Transform3s(np.array(shape.pose.rotation), np.array(shape.pose.position)))]
