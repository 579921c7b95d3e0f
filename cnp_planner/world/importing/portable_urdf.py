"""Write an imported robot as a URDF that needs nothing outside its folder."""

import re
from dataclasses import replace
from itertools import chain
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import pinocchio as pin

from cnp_planner.world.importing.hulls import faces_of, normals
from cnp_planner.world.importing.tree import Joint, Link, Piece, Tree

COLOUR = "0.9 0.9 0.9 1"
STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def portable_urdf(tree: Tree) -> tuple[str, dict[str, bytes], dict[Piece, str]]:
    """The URDF, its mesh files by relative path, and each piece's path. Links are drawn as their collision geometry.

    pybullet takes a mesh for its hull, so a mesh that was cut collides as its hulls. A fixture is only drawn.
    """
    root = skeleton(tree)
    paths = {}
    files: dict[str, bytes] = {}

    def stored(link: Link, triangles: np.ndarray) -> str:
        path = f"meshes/{len(files)}_{re.sub(r'[^A-Za-z0-9_]', '_', link.name)[:80]}.stl"
        files[path] = _stl(triangles)
        return path

    for element, link in zip(root.findall("link"), tree.links.values(), strict=True):
        for piece in chain.from_iterable(map(_standard, link.pieces)):
            if piece.kind == "mesh":
                paths[piece] = stored(link, piece.triangles)
            visual = _shape(element, "visual", piece, paths.get(piece))
            SubElement(SubElement(visual, "material", name="body"), "color", rgba=COLOUR)
            if len(piece.hulls) > 1:
                for hull in piece.hulls:
                    _shape(element, "collision", piece, stored(link, faces_of(hull)))
            elif not piece.fixture:
                _shape(element, "collision", piece, paths.get(piece))
    root.insert(0, ElementTree.Comment(" Written by cnp_planner's importer from the robot's own URDF. "))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n", files, paths


def skeleton(tree: Tree) -> Element:
    """The <robot>, with no geometry."""
    root = Element("robot", name=tree.name)
    for link in tree.links.values():
        element = SubElement(root, "link", name=link.name)
        # To a link with no <inertial>, pybullet gives a kilogram, which a mere frame should not have.
        if link.inertia is not None or not (link.pieces or (link.joint and link.joint.moves)):
            inertia = pin.Inertia.Zero() if link.inertia is None else link.inertia
            inertial = SubElement(element, "inertial")
            _numbers(inertial, "origin", xyz=inertia.lever)
            _numbers(inertial, "mass", value=inertia.mass)
            entries = {f"i{'xyz'[a]}{'xyz'[b]}": inertia.inertia[a, b] for a in range(3) for b in range(a, 3)}
            _numbers(inertial, "inertia", **entries)
        if link.joint:
            _joint(root, link.joint)
    return root


def _standard(piece: Piece) -> list[Piece]:
    """A capsule is not standard URDF, so it is written as the cylinder and the two spheres that make it up."""
    if piece.kind != "capsule":
        return [piece]
    [length] = piece.size["length"]
    ends = [piece.pose * pin.SE3(np.eye(3), np.array([0, 0, z])) for z in (-length / 2, length / 2)]
    caps = [replace(piece, kind="sphere", pose=end, size={"radius": piece.size["radius"]}) for end in ends]
    return [replace(piece, kind="cylinder"), *caps] if length else caps[:1]


def _joint(root: Element, joint: Joint) -> None:
    element = SubElement(root, "joint", name=joint.name, type=joint.kind)
    SubElement(element, "parent", link=joint.parent)
    SubElement(element, "child", link=joint.child)
    _origin(element, joint.origin)
    if joint.moves:
        ends = {} if joint.kind == "continuous" else {"lower": joint.lower, "upper": joint.upper}
        velocity, effort = np.nan_to_num([joint.velocity, joint.effort], posinf=0)
        _numbers(element, "axis", xyz=joint.axis)
        _numbers(element, "limit", **ends, velocity=velocity, effort=effort)
        _numbers(element, "dynamics", **joint.dynamics)
    if mimic := joint.mimic:
        _numbers(element, "mimic", multiplier=mimic.multiplier, offset=mimic.offset).set("joint", mimic.driver)


def _shape(link: Element, tag: str, piece: Piece, path: str | None) -> Element:
    _origin(element := SubElement(link, tag), piece.pose)
    if path:
        SubElement(SubElement(element, "geometry"), "mesh", filename=path)
    else:
        _numbers(SubElement(element, "geometry"), piece.kind, **piece.size)
    return element


def _origin(parent: Element, pose: pin.SE3) -> None:
    """Roll and pitch are found after the yaw is undone, which keeps them exact where the pitch is a right angle."""
    yaw = np.arctan2(pose.rotation[1, 0], pose.rotation[0, 0])
    rest = pin.rpy.rpyToMatrix(0.0, 0.0, -yaw) @ pose.rotation
    rpy = np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), yaw
    _numbers(parent, "origin", xyz=pose.translation, rpy=np.round(rpy, 15))


def _numbers(parent: Element, tag: str, **values: Any) -> Element:
    texts = {key: " ".join(map(repr, (np.ravel(value) + 0.0).tolist())) for key, value in values.items()}
    return SubElement(parent, tag, texts)


def _stl(corners: np.ndarray) -> bytes:
    crosses = normals(corners)
    triangles = np.zeros(len(corners), STL_TRIANGLE)
    triangles["corners"] = corners
    triangles["normal"] = crosses / np.maximum(np.linalg.norm(crosses, axis=1, keepdims=True), 1e-30)
    return bytes(80) + len(triangles).to_bytes(4, "little") + triangles.tobytes()
