"""A robot's bodies as obstacles for another."""

from functools import lru_cache

import numpy as np
import pinocchio as pin

from cnp_planner.world.description import Body, Round
from cnp_planner.world.importing.hulls import faces_of, solid_hull
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import Capsule, Cylinder, Shape, Sphere


@lru_cache(maxsize=256)
def shapes_of(body: Body) -> tuple[Shape, ...]:
    """A solid shape for each hull, in the link's frame. They are cached, as moving a mesh is quicker than making it."""
    rounds = {exact.hull: exact for exact in body.rounds}
    return tuple(_primitive(rounds[i]) if i in rounds else _convex_mesh(hull) for i, hull in enumerate(body.hulls))


def _convex_mesh(vertices: np.ndarray) -> Mesh:
    hull = solid_hull(vertices)
    corners = faces_of(hull.points[hull.vertices]).reshape(-1, 3)
    return Mesh.from_triangles(corners, np.arange(len(corners)).reshape(-1, 3), scale=1.0)


def _primitive(exact: Round) -> Shape:
    middle = exact.ends.mean(axis=0)
    axis = exact.ends[1] - exact.ends[0]
    if not (height := float(np.linalg.norm(axis))):
        return Sphere(exact.radius, pose=Pose(middle))
    turn = pin.Quaternion.FromTwoVectors(np.array([0.0, 0.0, 1.0]), axis)
    kind = Capsule if exact.kind == "capsule" else Cylinder
    return kind(exact.radius, height, pose=Pose(middle, quat_xyzw=turn.coeffs()))
