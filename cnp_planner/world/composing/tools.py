"""A tool that the description lacks, as one more link that is fixed to the present tool."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from hashlib import sha256
from itertools import count
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin

from cnp_planner.formats.urdf_elements import add_fixed_joint, add_inertial, add_numbers, add_origin
from cnp_planner.world.checks import coordinates, number, refusal
from cnp_planner.world.composing.assembly import A, Assembly, check_size, link_at, link_carriers, rebuilt
from cnp_planner.world.description import Body
from cnp_planner.world.enclosing import SPHERES_A_BODY, body_around, thickened
from cnp_planner.world.pose import Pose
from cnp_planner.world.shapes import ORIGIN, Box, Capsule, Cylinder, Shape, Sphere

LONGEST = 10.0  # Metres from the present tool. Anything farther was almost surely given in millimetres.

_COLOUR = "0.6 0.6 0.6 1"


def with_tool_link(robot: A, on: str, tcp: Pose, *, shapes: Any, mass: Any, com: Any, name: Any) -> A:
    """With a new link at `tcp` in place of the tool `on`. The shapes and `com` are in the frame of `on` too."""
    name = _new_name(robot, name)
    given = _checked_shapes(shapes)
    if mass is None and (given or com is not None):
        raise ValueError("a tool with shapes or com needs mass, in kilograms, for the torque limits. It may be 0")
    _check_length(tcp.position, "tcp")
    to_link = tcp.inverse()
    in_link = [shape.moved(to_link @ shape.pose) for shape in given]
    body = body_around(name, in_link) if given else None

    tree = deepcopy(robot.tree)
    link = SubElement(tree, "link", name=name)
    add_inertial(link, pin.SE3(to_link.matrix).act(_inertia(tcp, body, mass, com)))
    add_fixed_joint(tree, f"{name}_joint", link_at(robot, on), name, pin.SE3(tcp.matrix))
    tool, *other_tools = (name if present == on else present for present in robot.tools)
    changes: dict[str, Any] = {"tree": tree, "tool": tool, "other_tools": tuple(other_tools)}
    if body:
        changes["meshes"] = {**robot.meshes, **_add_geometry(link, in_link, body)}
        changes["bodies"] = (*robot.bodies, body)
        changes["pairs"] = robot.pairs + _pairs_with_new_body(robot, on)
    result = rebuilt(robot, **changes)
    check_size(result)
    return result


def _new_name(robot: Assembly, name: Any) -> str:
    taken = {frame.name for frame in robot.model.frames} | set(robot.fixtures.names)

    def is_free(candidate: str) -> bool:
        return taken.isdisjoint((candidate, f"{candidate}_joint"))

    if name is None:
        return next(filter(is_free, ("tcp" if index == 1 else f"tcp_{index}" for index in count(1))))
    if not (isinstance(name, str) and name.isprintable() and name.strip() and "$" not in name and is_free(name)):
        raise refusal("name", name, "a name for the new link, which no link, joint or fixture has yet")
    return name


def _checked_shapes(shapes: Any) -> Sequence[Shape]:
    given = () if shapes is None else [shapes] if isinstance(shapes, Shape) else shapes
    if not isinstance(given, list | tuple) or not all(isinstance(shape, Shape) for shape in given):
        raise refusal("shapes", shapes, "a shape, such as a Box or a Mesh, or a list of them")
    if len(given) > SPHERES_A_BODY:
        raise ValueError(f"shapes must be at most {SPHERES_A_BODY} in number, got {len(given):,}")
    return given


def _check_length(points: np.ndarray, what: str) -> None:
    if (farthest := np.linalg.norm(points, axis=-1).max()) > LONGEST:
        fault = f"{what} must be within {LONGEST:g} m of the present tool, got {farthest:.3g} m"
        raise ValueError(f"{fault}. If that is in millimetres, divide by 1000")


def _inertia(tcp: Pose, body: Body | None, mass: Any, com: Any) -> pin.Inertia:
    """In the present tool's frame: that of the shapes' bounding box, or else of a point at `tcp`, moved to `com`."""
    kilograms = 0.0 if mass is None else number(mass, "mass")
    if kilograms < 0:
        raise refusal("mass", mass, "in kilograms, at least 0")
    points = (np.concatenate(body.hulls) if body else np.zeros((1, 3))) @ tcp.rotation.T + tcp.position
    _check_length(points, "shapes")
    inertia = pin.Inertia.FromBox(kilograms, *np.ptp(points, axis=0).tolist())
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    inertia.lever = middle if com is None else np.array(coordinates(com, "com"))
    _check_length(inertia.lever, "com")
    return inertia


def _pairs_with_new_body(robot: Assembly, on: str) -> tuple[tuple[int, int], ...]:
    """Every body that a planned joint moves against it."""
    *carriers, own = link_carriers(robot, [*(body.name for body in robot.bodies), link_at(robot, on)])
    return tuple((index, len(carriers)) for index, joint in enumerate(carriers) if joint != own)


def _add_geometry(link: Element, shapes: Sequence[Shape], body: Body) -> dict[str, np.ndarray]:
    """Give the link what the planner takes the shapes for. Returns the hulls that it now names as meshes."""
    meshes = {}
    for shape, hull in zip(shapes, body.hulls, strict=True):
        if isinstance(shape, Box | Sphere | Cylinder | Capsule):
            for kind, sizes, offset in _primitives(thickened(shape)):
                for geometry in _new_geometries(link, shape.pose @ Pose((0.0, 0.0, offset))):
                    add_numbers(geometry, kind, **sizes)
        else:
            filename = f"hull_{sha256(hull.tobytes()).hexdigest()[:16]}.stl"
            meshes[filename] = hull
            for geometry in _new_geometries(link, ORIGIN):
                SubElement(geometry, "mesh", filename=filename)
    return meshes


def _primitives(shape: Shape) -> Iterator[tuple[str, dict[str, Any], float]]:
    """Each one's tag, sizes and offset along z. URDF has no capsule."""
    if isinstance(shape, Box):
        yield "box", {"size": shape.size}, 0.0
    elif isinstance(shape, Cylinder):
        yield "cylinder", {"radius": shape.radius, "length": shape.height}, 0.0
    elif isinstance(shape, Sphere):
        yield "sphere", {"radius": shape.radius}, 0.0
    elif isinstance(shape, Capsule):
        yield "cylinder", {"radius": shape.radius, "length": shape.height}, 0.0
        yield "sphere", {"radius": shape.radius}, -shape.height / 2
        yield "sphere", {"radius": shape.radius}, shape.height / 2


def _new_geometries(link: Element, pose: Pose) -> list[Element]:
    """The empty <geometry> of a new <visual> and of a new <collision>."""
    parts = [SubElement(link, tag) for tag in ("visual", "collision")]
    SubElement(SubElement(parts[0], "material", name="tool"), "color", rgba=_COLOUR)
    for part in parts:
        add_origin(part, pin.SE3(pose.matrix))
    return [SubElement(part, "geometry") for part in parts]
