"""Saying why a start or a goal cannot be used."""

import coal
import numpy as np
import pinocchio as pin

from cnp_planner.kernels.goals import UNREACHABLE
from cnp_planner.kernels.steps import START_BLOCKED
from cnp_planner.planning.errors import GoalInCollision, InvalidStart, PlanningError, UnreachableGoal
from cnp_planner.planning.problem import Problem
from cnp_planner.world.robot import Body, Robot, frame_ids
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

Placed = tuple[coal.CollisionGeometry, coal.Transform3s]


def failure(problem: Problem, robot: Robot) -> PlanningError:
    """The error for a problem whose ends were not found."""
    if problem.outcome == UNREACHABLE:
        distance = float(np.linalg.norm(problem.request.goal[9:]))
        hint = " If its position is in millimetres or centimetres, convert it to metres." if distance > 5 else ""
        return UnreachableGoal(
            f"no configuration within the joint limits puts {robot.tool} at the goal pose, "
            f"which is {distance:.3g} m from the base.{hint}"
        )
    if problem.outcome == START_BLOCKED:
        return InvalidStart(f"the start is in collision: {_contact(problem, robot)}")
    return GoalInCollision(f"the goal is in collision: {_contact(problem, robot)}")


def _contact(problem: Problem, robot: Robot) -> str:
    task, scene, data = problem.task[0], problem.request.scene, robot.model.createData()
    pin.framesForwardKinematics(
        robot.model, data, np.append(task["fault_q"][: problem.joints], problem.request.fingers)
    )
    body, other, hint = robot.bodies[task["fault_body"]], task["fault_other"], ""
    if other < 0:
        name, parts = robot.bodies[-1 - other].name, _hulls(robot, data, robot.bodies[-1 - other])
    else:
        name, parts = repr(scene.names[other]), [_solid(scene.obstacles[other])]
        if scene.solids[other, 12:].max() > 5:
            hint = ". That obstacle is over 10 m across: if its size is in millimetres, divide by 1000"
    gap = min(
        coal.distance(*a, *b, coal.DistanceRequest(), coal.DistanceResult())
        for a in _hulls(robot, data, body)
        for b in parts
    )
    return f"{body.name} {f'is {-1000 * gap:.1f} mm inside' if gap < -5e-5 else 'touches'} {name}{hint}"


def _hulls(robot: Robot, data: pin.Data, body: Body) -> list[Placed]:
    pose, placed = data.oMf[frame_ids(robot.model)[body.name]], []
    for hull in body.hulls:
        points = coal.StdVec_Vec3s()
        points.extend(np.array(hull))
        placed.append((coal.Convex.convexHull(points, True, "Qt"), coal.Transform3s(pose.rotation, pose.translation)))
    return placed


def _solid(shape: Shape) -> Placed:
    if isinstance(shape, Box):
        geometry = coal.Box(*shape.size)
    elif isinstance(shape, Sphere):
        geometry = coal.Sphere(shape.radius)
    else:
        assert isinstance(shape, Cylinder | Capsule)
        geometry = (coal.Cylinder if isinstance(shape, Cylinder) else coal.Capsule)(shape.radius, shape.height)
    return geometry, coal.Transform3s(np.array(shape.pose.rotation), np.array(shape.pose.position))
