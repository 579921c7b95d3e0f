"""Fixing a robot's bodies to the frames that carry them."""

import math

from cnp_planner.kernels.arguments import Matrix, Robots
from cnp_planner.kernels.compile import inline, kernel
from cnp_planner.kernels.records import Record
from cnp_planner.kernels.vectors import Array, Frame, Vec, place, read_frame, read_vec, vec


@inline
def move_row(pose: Frame, rows: Array, row: int) -> None:
    point = place(pose, read_vec(rows, row))
    rows[row, 0], rows[row, 1], rows[row, 2] = point.x, point.y, point.z


@inline
def extend_reach(robot: Record, frame: int, centre: Vec, radius: float, reaches: Array) -> None:
    """Bound a ball's distance from each joint's axis, whatever the joints between them do.

    Going towards the base, the space that it can reach is held in a ball, which each joint widens.
    """
    for joint in range(frame - 1, -1, -1):
        if robot.slides[joint]:
            reach, radius = 1.0, radius + max(abs(robot.lower[joint]), abs(robot.upper[joint])) + 1e-3
        else:
            reach = radius = radius + math.hypot(centre.x, centre.y)
            centre = vec(0.0, 0.0, centre.z)
        reaches[joint] = max(reaches[joint], reach)
        centre = place(read_frame(robot.origin, joint), centre)


@kernel
def mount_bodies(robots: Robots, first: int, poses: Matrix) -> None:
    """Move bodies, from `first` on, from their links' frames to their carriers', given the links' poses there.

    The reach of those bodies and of the tool is bounded too.
    """
    robot = robots[0]
    for body in range(first, first + len(poses)):
        pose, vertex = read_frame(poses, body - first), robot.vertex
        move_row(pose, robot.bound, body)
        for sphere in range(robot.first_sphere[body], robot.first_sphere[body + 1]):
            move_row(pose, robot.sphere, sphere)
        for i in range(robot.first_vertex[robot.first_hull[body]], robot.first_vertex[robot.first_hull[body + 1]]):
            point = place(pose, vec(vertex[0, i], vertex[1, i], vertex[2, i]))
            vertex[0, i], vertex[1, i], vertex[2, i] = point.x, point.y, point.z
        frame = robot.frame[body]
        extend_reach(robot, frame, read_vec(robot.bound, body) * 1.0, robot.bound[body, 3] + 0.0, robot.reach[frame])
    for point in (read_vec(robot.tool, 9), read_vec(robot.tip, 0)):
        extend_reach(robot, robot.joints, point * 1.0, 0.0, robot.tool_reach)
