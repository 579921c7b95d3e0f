"""Drawing shapes. Primitives are instances of three unit meshes, so a thousand cost the page little more than one."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import trimesh
import viser
from scipy.spatial.transform import Rotation

from cnp_planner.world.cloud import PointCloud
from cnp_planner.world.mesh import Mesh
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import Box, Capsule, Cylinder, Shape, Sphere

Colour = tuple[int, int, int]
Clicked = Callable[[int], Awaitable[None]]

THINNEST = 0.001  # Metres. A side of zero would be unseen and unclickable.
SMALLEST_POINT = 0.004
KNOB = 0.025  # The radius of the ball that stands in for a cloud, whose points take no clicks.


def placing(pose: Pose) -> dict[str, Any]:
    x, y, z, w = pose.quat_xyzw
    return {"wxyz": (w, x, y, z), "position": pose.flat[9:]}


def place(node: viser.SceneNodeHandle, pose: Pose) -> None:
    node.wxyz, node.position = placing(pose).values()


def pose_of(node: viser.SceneNodeHandle) -> Pose:
    return Pose(node.position, quat_wxyz=node.wxyz)


def grip_of(shape: Shape) -> Pose:
    """Where to take hold of a shape. The origin of a mesh or a cloud can be far from what is seen of it."""
    points = shape.vertices if isinstance(shape, Mesh) else shape.points if isinstance(shape, PointCloud) else None
    if points is None or not len(points):
        return shape.pose
    return shape.pose @ Pose((points.min(axis=0) + points.max(axis=0)) / 2)


def draw(
    scene: viser.SceneApi, path: str, shapes: Mapping[int, Shape], colour: Colour, clicked: Clicked | None = None
) -> viser.FrameHandle:
    """Put shapes under one node, by their numbers and never their names. `clicked` is given a number."""
    root = scene.add_frame(path, show_axes=False)
    batches: dict[str, list[tuple[int, Pose, Any]]] = {}
    look: dict[str, Any]
    for number, shape in shapes.items():
        if isinstance(shape, Mesh):
            look = {"color": colour, "flat_shading": True, "side": "double", **placing(shape.pose)}
            _listen(scene.add_mesh_simple(f"{path}/{number}", shape.vertices, shape.faces, **look), [number], clicked)
        elif isinstance(shape, PointCloud):
            look = {"point_size": max(2 * shape.radius, SMALLEST_POINT), "precision": "float32", **placing(shape.pose)}
            scene.add_point_cloud(f"{path}/{number}", shape.points, colour, point_shape="circle", **look)
            if clicked and len(shape.points):
                batches.setdefault("knob", []).append((number, _knob_of(shape), (KNOB,) * 3))
        else:
            for kind, pose, scale in parts_of(shape):
                batches.setdefault(kind, []).append((number, pose, scale))
    linear = (np.array(colour) / 255) ** 2.2  # Viser takes other colours as sRGB, but not those of instances.
    for kind, parts in batches.items():
        numbers, poses, scales = zip(*parts, strict=True)
        columns = np.reshape([pose.flat for pose in poses], (-1, 4, 3))
        wxyzs, positions = np.roll(Rotation.from_matrix(columns[:, :3].mT).as_quat(), 1, axis=1), columns[:, 3]
        mesh = unit_mesh(kind)
        look = {"batched_scales": np.maximum(scales, THINNEST), "batched_colors": linear, "lod": "off"}
        node = scene.add_batched_meshes_simple(f"{path}/{kind}", mesh.vertices, mesh.faces, wxyzs, positions, **look)
        _listen(node, list(numbers), clicked)
    return root


def parts_of(shape: Shape) -> Iterator[tuple[str, Pose, tuple[float, float, float]]]:
    """A primitive as the kind, pose and scale of unit meshes."""
    if isinstance(shape, Box):
        yield "box", shape.pose, shape.size
    if isinstance(shape, Sphere):
        yield "ball", shape.pose, (shape.radius,) * 3
    if isinstance(shape, Cylinder | Capsule):
        yield "rod", shape.pose, (shape.radius, shape.radius, shape.height)
    if isinstance(shape, Capsule):
        for end in (-0.5, 0.5):
            yield "ball", shape.pose @ Pose((0, 0, end * shape.height)), (shape.radius,) * 3


@cache
def unit_mesh(kind: str) -> trimesh.Trimesh:
    """Its sharp edges have vertices of their own, so they are shaded as sharp."""
    if kind in ("ball", "knob"):
        return trimesh.creation.icosphere(2 if kind == "ball" else 0)
    mesh = trimesh.creation.box() if kind == "box" else trimesh.creation.cylinder(1.0, 1.0)
    return trimesh.graph.smooth_shade(mesh, facet_minarea=None)


def _knob_of(cloud: PointCloud) -> Pose:
    """Above the middle of the cloud."""
    top = (cloud.points @ cloud.pose.rotation[2]).max() + cloud.pose.position[2]
    return Pose((*grip_of(cloud).position[:2], top + 2 * KNOB))


def _listen(node: Any, numbers: list[int], clicked: Clicked | None) -> None:
    if clicked:

        @node.on_click
        async def _(event: viser.SceneNodePointerEvent) -> None:
            await clicked(numbers[event.instance_index or 0])
