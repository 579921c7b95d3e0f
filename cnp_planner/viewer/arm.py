"""The robot on the page: the geometry of its URDF, posed by pinocchio."""

from typing import Any

import coal
import numpy as np
import pinocchio as pin
import trimesh
import viser

from cnp_planner.viewer.solids import Colour, place
from cnp_planner.world.pose import as_pose
from cnp_planner.world.robot import Robot


class Arm:
    """A mesh for each joint, of all that moves with it."""

    def __init__(self, scene: viser.SceneApi, path: str, robot: Robot, colour: Colour, opacity: float | None = None):
        self._robot = robot
        self._data = robot.model.createData()
        self._q = np.empty(0)
        look: dict[str, Any] = {"color": colour, "opacity": opacity, "flat_shading": True, "cast_shadow": not opacity}
        self.nodes = {
            joint: scene.add_mesh_simple(f"{path}/{joint}", mesh.vertices, mesh.faces, **look)
            for joint, mesh in meshes_by_joint(robot).items()
        }

    def show(self, q: np.ndarray) -> None:
        """`q` has the planned joints, then the fingers. The linkages follow their drivers."""
        if not np.array_equal(q, self._q):
            self._q = q
            planned, fingers = np.split(q, [len(self._robot.joint_names)])
            pin.forwardKinematics(self._robot.model, self._data, self._robot.configuration(planned, fingers.tolist()))
            for joint, node in self.nodes.items():
                place(node, as_pose(self._data.oMi[joint], "a joint's pose"))


def meshes_by_joint(robot: Robot) -> dict[int, trimesh.Trimesh]:
    """In each joint's frame. The robot's fixtures are left out."""
    geometry = pin.buildGeomFromUrdf(robot.model, str(robot.urdf), pin.COLLISION, package_dirs=[str(robot.folder)])
    parts: dict[int, list[trimesh.Trimesh]] = {}
    links = {body.name for body in robot.bodies}
    for part in geometry.geometryObjects:
        if robot.model.frames[part.parentFrame].name in links:
            mesh = _mesh(part.geometry).apply_transform(part.placement.homogeneous)
            parts.setdefault(part.parentJoint, []).append(mesh)
    return {joint: sum(meshes[1:], meshes[0]) for joint, meshes in parts.items()}


def _mesh(shape: coal.CollisionGeometry) -> trimesh.Trimesh:
    match shape:
        case coal.Box():
            return trimesh.creation.box(2 * shape.halfSide)
        case coal.Sphere():
            return trimesh.creation.icosphere(2, shape.radius)
        case coal.Cylinder():
            return trimesh.creation.cylinder(shape.radius, 2 * shape.halfLength)
        case coal.Capsule():
            return trimesh.creation.capsule(2 * shape.halfLength, shape.radius)
    faces = [[shape.tri_indices(triangle)[corner] for corner in range(3)] for triangle in range(shape.num_tris)]
    return trimesh.Trimesh(shape.vertices(), faces, process=False)
