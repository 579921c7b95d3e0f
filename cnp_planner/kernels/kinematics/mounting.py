"""Fixing a robot's bodies to the frames that carry them, and bounding their reach from each joint's axis."""

import math

from cnp_planner.kernels.robot import Robot, Robots
from cnp_planner.kernels.simd.arguments import FloatMatrix, Matrix
from cnp_planner.kernels.simd.compile import inline, kernel
from cnp_planner.kernels.simd.records import Array
from cnp_planner.kernels.simd.vectors import Vec, place, read_frame, read_vec, vec, write_vec


@inline
def extend_reach(robot: Robot, frame: int, centre: Vec, radius: float, reaches: Array) -> None:
    """Bound a ball's distance from each joint's axis, whatever the joints between them do.

    Going towards the root, the space that it can reach is held in a ball, which each joint widens.
    """
    while frame:
        joint = frame - 1
        if robot.slides[joint]:
            radius += robot.farthest[joint]
            reaches[joint] = 1.0
        else:
            radius += math.hypot(centre.x, centre.y)
            centre = vec(0.0, 0.0, centre.z)
            reaches[joint] = max(reaches[joint], radius)
        centre = place(read_frame(robot.origin, joint), centre)
        frame = robot.parent[joint]


@kernel
def mount_bodies(robots: Robots, vertices: FloatMatrix, first: int, poses: Matrix) -> None:
    """Move bodies, from `first` on, into the frames that carry them, given their poses there. Set their reach too."""
    robot = robots[0]
    for index in range(len(poses)):
        body, pose = robot.body[first + index], read_frame(poses, index)
        write_vec(body.bound, 0, place(pose, read_vec(body.bound, 0)))
        for sphere in range(body.first_sphere, body.end_sphere):
            write_vec(robot.sphere[sphere], 0, place(pose, read_vec(robot.sphere, sphere)))
        for vertex in range(robot.hull[body.first_hull].first_vertex, robot.hull[body.end_hull - 1].end_vertex):
            column = vertices[:, vertex]
            write_vec(column, 0, place(pose, vec(column[0], column[1], column[2])))
        extend_reach(robot, body.frame, read_vec(body.bound, 0) * 1.0, body.bound[3] + 0.0, robot.reach[body.frame])
    for index in range(robot.tools):
        tool = robot.tool[index]
        for point in (read_vec(tool.pose, 9), read_vec(tool.tip, 0)):
            extend_reach(robot, tool.frame, point * 1.0, 0.0, tool.reach)
